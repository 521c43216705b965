"""The model behind a server, with its queue."""

from hftools.inference.predictors import Classifier, Predictor
from hftools.serving.batching import Batcher
from hftools.serving.monitoring import Metrics


class ServedModel:
    def __init__(self, predictor: Predictor, queue_size: int, metrics: Metrics) -> None:
        self.task, self.labels = predictor.task, list(predictor.labels)
        self.has_tagger = isinstance(predictor, Classifier) and predictor.tagger is not None
        sizes = metrics.batches.labels("model")

        def predict(texts: list[str]) -> list[dict]:
            sizes.observe(len(texts))
            return predictor.predict(texts)

        batcher = Batcher(predict, queue_size)
        metrics.queue.labels("model").set_function(lambda: batcher.places_taken)
        self.predict = batcher.predict
