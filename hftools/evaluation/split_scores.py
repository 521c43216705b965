"""Every score of a split, as plain JSON values."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from seqeval.metrics import f1_score
from seqeval.scheme import IOB2

from hftools.data.schema import UNKNOWN, Span, Task
from hftools.data.spans import OUTSIDE, spans_to_tags, split_words
from hftools.evaluation.bootstrap import intervals
from hftools.evaluation.reliability import auc, calibration_error, confidence_and_outcome
from hftools.evaluation.tallies import (
    Tallies,
    character_tallies,
    f1,
    known_cells,
    label_columns,
    label_tallies,
    majority_baseline,
    ratio,
    summed,
    tag_tallies,
    total_scores,
)


def classification_scores(
    task: Task,
    labels: list[str],
    predictions: ArrayLike,
    references: ArrayLike,
    probabilities: np.ndarray | None = None,
) -> dict:
    gold, predicted = np.array(references), np.array(predictions)
    tallies = label_tallies(gold, predicted, len(labels))
    aucs: list[float | None] = [None] * len(labels)
    ece = None
    if probabilities is not None and np.isfinite(probabilities).all():
        aucs = [auc(*columns) for columns in label_columns(probabilities, gold)]
        ece = calibration_error(*confidence_and_outcome(probabilities, gold))
    defined = [value for value in aucs if value is not None]
    return {
        "examples": len(gold),
        **total_scores(tallies),
        "auc": float(np.mean(defined)) if defined else None,
        "ece": ece,
        "per_class": _per_class(labels, summed(tallies), aucs, gold),
        "confusion": _confusion(labels, gold, predicted),
        "intervals": intervals(tallies),
        "majority_baseline": majority_baseline(task, labels, gold),
    }


def _per_class(labels: list[str], sums: Tallies, aucs: list[float | None], gold: np.ndarray) -> dict:
    judged = np.broadcast_to(known_cells(gold).any(axis=0), len(labels))

    def if_judged(scores: np.ndarray) -> list[float | None]:
        return [score if known else None for score, known in zip(scores.tolist(), judged, strict=True)]

    columns = {
        "precision": if_judged(ratio(sums["hits"], sums["predicted"])),
        "recall": if_judged(ratio(sums["hits"], sums["gold"])),
        "f1": if_judged(f1(sums)),
        "auc": aucs,
        "support": sums["gold"].tolist(),
    }
    return {label: {name: column[i] for name, column in columns.items()} for i, label in enumerate(labels)}


def _confusion(labels: list[str], gold: np.ndarray, predicted: np.ndarray) -> list:
    if gold.ndim == 2:
        return [_crossed(*columns, size=2) for columns in zip(gold.T, predicted.T, strict=True)]
    return _crossed(gold, predicted, size=len(labels))


def _crossed(gold: np.ndarray, predicted: np.ndarray, size: int) -> list[list[int]]:
    return np.bincount((gold * size + predicted)[gold != UNKNOWN], minlength=size * size).reshape(size, size).tolist()


def strict_span_f1(gold: list[list[str]], predicted: list[list[str]]) -> float:
    """seqeval's score. Its interval comes from counts of seqeval's entities, since it needs a thousand resamples."""
    if all(tag == OUTSIDE for post in gold for tag in post):
        return 0.0
    # seqeval's use of np.append draws a warning that users can do nothing about.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return float(f1_score(gold, predicted, mode="strict", scheme=IOB2, zero_division=0))


def span_scores(predictions: list[list[Span]], references: list[list[Span]], texts: list[str]) -> dict:
    words = [split_words(text) for text in texts]
    gold_tags = list(map(spans_to_tags, words, references, strict=True))

    def tally(spans: list[list[Span]]) -> Tallies:
        return character_tallies(references, spans) | tag_tallies(
            gold_tags, list(map(spans_to_tags, words, spans, strict=True))
        )

    tallies = tally(predictions)
    predicted_tags = list(map(spans_to_tags, words, predictions, strict=True))
    return {
        "examples": len(texts),
        "spanless_posts": int(tallies["spanless"].sum()),
        **total_scores(tallies),
        "span_f1": strict_span_f1(gold_tags, predicted_tags),
        "intervals": intervals(tallies),
        "baseline": {"answer": "no spans", **total_scores(tally([[] for _ in texts]))},
    }
