"""The scores of a split, as local `evaluate` metrics that need no network."""

from collections.abc import Sequence
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from sklearn.metrics import roc_auc_score

from hftools.data.schema import Span, Task
from hftools.data.spans import spans_to_tags, split_words
from hftools.errors import UserError
from hftools.evaluation.bootstrap import intervals
from hftools.evaluation.reliability import calibration_error, claims
from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import (
    Tallies,
    character_tallies,
    f1,
    headline,
    indicators,
    label_tallies,
    ratio,
    summed,
    tag_tallies,
    total_scores,
)

__all__ = ["ClassificationMetric", "SpanMetric", "char_f1", "headline", "measure", "quick_scores"]


def measure(scored: Scored) -> dict:
    """Every score of a split, as plain JSON values. One that is undefined on these posts is None."""
    if not len(scored.gold):
        raise UserError("Expected at least one labelled post to score, but found none.")
    answers = {"predictions": scored.predicted, "references": scored.gold}
    if scored.task is Task.TAGGING:
        return SpanMetric().compute(**answers, texts=scored.texts)
    return ClassificationMetric(scored.task, scored.labels).compute(**answers, probabilities=scored.probabilities)


def quick_scores(task: Task, gold: Any, predicted: Any) -> dict[str, float]:
    """Accuracy and macro F1 alone, cheap enough for every evaluation during training."""
    gold, predicted = np.asarray(gold, dtype=int), np.asarray(predicted, dtype=int)
    label_count = gold.shape[1] if task == Task.MULTI_LABEL else max(gold.max(), predicted.max()) + 1
    scores = total_scores(label_tallies(gold, predicted, label_count))
    return {name: scores[name] for name in ("accuracy", "macro_f1")}


def char_f1(gold_spans: Sequence[list[Span]], predicted_spans: Sequence[list[Span]]) -> float:
    """SemEval's character F1, averaged over posts."""
    return total_scores(character_tallies(gold_spans, predicted_spans))["char_f1"]


class ClassificationMetric(evaluate.Metric):
    """Single- and multi-label scores. `compute` also takes `probabilities`, for AUC and calibration error."""

    def __init__(self, task: Task, labels: list[str]) -> None:
        self.task, self.labels = task, labels
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        answer = List(Value("int64")) if self.task == Task.MULTI_LABEL else Value("int64")
        return evaluate.MetricInfo(self.__doc__, "", Features(predictions=answer, references=answer))

    def _compute(self, predictions: list, references: list, probabilities: np.ndarray | None = None) -> dict:
        gold, predicted = np.array(references), np.array(predictions)
        tallies = label_tallies(gold, predicted, len(self.labels))
        aucs: list[float | None] = [None] * len(self.labels)
        ece = None
        if probabilities is not None and np.isfinite(probabilities).all():
            aucs = [_auc(*columns) for columns in zip(tallies["gold"].T, probabilities.T, strict=True)]
            ece = calibration_error(*claims(probabilities, gold))
        defined = [auc for auc in aucs if auc is not None]
        return {
            "examples": len(gold),
            **total_scores(tallies),
            "auc": float(np.mean(defined)) if defined else None,
            "ece": ece,
            "per_class": self._per_class(summed(tallies), aucs),
            "confusion": self._confusion(gold, predicted),
            "intervals": intervals(tallies),
            "majority_baseline": self._majority_baseline(gold),
        }

    def _per_class(self, sums: Tallies, aucs: list[float | None]) -> dict:
        columns = {
            "precision": ratio(sums["hits"], sums["predicted"]).tolist(),
            "recall": ratio(sums["hits"], sums["gold"]).tolist(),
            "f1": f1(sums).tolist(),
            "auc": aucs,
            "support": sums["gold"].tolist(),
        }
        return {label: {name: column[i] for name, column in columns.items()} for i, label in enumerate(self.labels)}

    def _confusion(self, gold: np.ndarray, predicted: np.ndarray) -> list:
        if self.task == Task.MULTI_LABEL:
            return [_crossed(*columns, size=2) for columns in zip(gold.T, predicted.T, strict=True)]
        return _crossed(gold, predicted, size=len(self.labels))

    def _majority_baseline(self, gold: np.ndarray) -> dict:
        shares = indicators(gold, len(self.labels)).mean(axis=0)
        chosen = shares > 0.5 if self.task == Task.MULTI_LABEL else np.arange(len(shares)) == shares.argmax()
        tallies = label_tallies(gold, np.tile(chosen, (len(gold), 1)), len(self.labels))
        answer = ", ".join(self.labels[index] for index in np.flatnonzero(chosen))
        return {"answer": answer or "no label", **total_scores(tallies)}


def _auc(present: np.ndarray, probabilities: np.ndarray) -> float | None:
    return float(roc_auc_score(present, probabilities)) if 0 < present.sum() < len(present) else None


def _crossed(gold: np.ndarray, predicted: np.ndarray, size: int) -> list[list[int]]:
    return np.bincount(gold * size + predicted, minlength=size * size).reshape(size, size).tolist()


class SpanMetric(evaluate.Metric):
    """Character F1, strict span F1 and token macro F1. `compute` also needs `texts`, to find the words."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        spans = List({"start": Value("int64"), "end": Value("int64"), "label": Value("string")})
        return evaluate.MetricInfo(self.__doc__, "", Features(predictions=spans, references=spans))

    def _compute(self, predictions: list[list[Span]], references: list[list[Span]], texts: list[str]) -> dict:
        words = [split_words(text) for text in texts]
        gold_tags = list(map(spans_to_tags, words, references))

        def tally(spans: list[list[Span]]) -> Tallies:
            return character_tallies(references, spans) | tag_tallies(gold_tags, list(map(spans_to_tags, words, spans)))

        tallies = tally(predictions)
        return {
            "examples": len(texts),
            **total_scores(tallies),
            "intervals": intervals(tallies),
            "baseline": {"answer": "no spans", **total_scores(tally([[] for _ in texts]))},
        }
