"""A split's scores as local `evaluate` metrics that need no network. Importing `evaluate` imports torch."""

import evaluate
import numpy as np
import pyarrow as pa
from datasets import Features

from hftools.data.schema import Span, Task
from hftools.evaluation.split_scores import classification_scores, span_scores


def _metric_info(metric: evaluate.Metric, task: Task) -> evaluate.MetricInfo:
    columns = pa.schema(dict.fromkeys(["predictions", "references"], task.arrow_type()))
    return evaluate.MetricInfo(metric.__doc__, "", Features.from_arrow_schema(columns))


class ClassificationMetric(evaluate.Metric):
    """Single- and multi-label scores. `compute` also takes `probabilities`, for AUC and calibration error."""

    def __init__(self, task: Task, labels: list[str]) -> None:
        self.task, self.labels = Task.named(task), labels
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        return _metric_info(self, self.task)

    def _compute(self, predictions: list, references: list, probabilities: np.ndarray | None = None) -> dict:
        return classification_scores(self.task, self.labels, predictions, references, probabilities)


class SpanMetric(evaluate.Metric):
    """Character F1, strict span F1 and token macro F1. `compute` also needs `texts`, to find the words."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        return _metric_info(self, Task.TAGGING)

    def _compute(self, predictions: list[list[Span]], references: list[list[Span]], texts: list[str]) -> dict:
        return span_scores(predictions, references, texts)
