"""The model behind a server, with its queue."""

import numpy as np

from hftools.inference.predictors import Classifier, Predictor
from hftools.serving.batching import Batcher
from hftools.serving.monitoring import Metrics


class ServedModel:
    def __init__(self, predictor: Predictor, queue_size: int, metrics: Metrics) -> None:
        self.task, self.labels = predictor.task, list(predictor.labels)
        self.has_tagger = False
        self.scored_labels: list[str] = []
        self.flagging_labels: list[str] = []
        self.thresholds: dict[str, float] = {}
        if isinstance(predictor, Classifier):
            self.has_tagger = predictor.tagger is not None
            self.scored_labels = self.labels
            self.flagging_labels = [
                one for one in self.labels if predictor.flags(one if self.task.exclusive else [one])
            ]
            self.thresholds = ({} if self.task.exclusive else dict.fromkeys(self.labels, 0.5)) | predictor.thresholds
        sizes = metrics.batches.labels("model")

        def predict(texts: list[str]) -> list[dict]:
            sizes.observe(len(texts))
            return predictor.predict(texts)

        batcher = Batcher(predict, queue_size)
        metrics.queue.labels("model").set_function(lambda: batcher.places_taken)
        self.predict = batcher.predict

    def score_of(self, row: dict, labels: list[str]) -> float:
        """The score of several labels taken as one."""
        return float(self.task.any_of(np.array([row["scores"][label] for label in labels])))
