"""The models behind a server, each with its own queue."""

from hftools.errors import UserError
from hftools.inference.predictors import Predictor
from hftools.serving.batching import Batcher
from hftools.serving.monitoring import Metrics


class Models:
    """A classifier, a tagger, or one of each."""

    def __init__(self, model: Predictor, tagger: Predictor | None, queue_size: int, metrics: Metrics) -> None:
        if tagger and (model.task.per_token or not tagger.task.per_token):
            raise UserError(
                f"Expected a classifier as MODEL and a tagger as --tagger, found {model.task} and {tagger.task} models."
            )
        self.task = model.task
        self.labels = list(model.labels)
        self.model = _batch(model, "model", queue_size, metrics)
        self.tagger = _batch(tagger, "tagger", queue_size, metrics) if tagger else None

    async def predict(self, texts: list[str]) -> list[dict]:
        """The model's rows, with the tagger's spans if there is one."""
        rows = await self.model.predict(texts)
        if self.tagger is None:
            return rows
        return [row | spans for row, spans in zip(rows, await self.tagger.predict(texts), strict=True)]


def _batch(predictor: Predictor, role: str, queue_size: int, metrics: Metrics) -> Batcher:
    sizes = metrics.batches.labels(role)

    def predict(texts: list[str]) -> list[dict]:
        sizes.observe(len(texts))
        return predictor.predict(texts)

    batcher = Batcher(predict, queue_size)
    metrics.queue.labels(role).set_function(lambda: batcher.places_taken)
    return batcher
