"""From logits to probabilities to labels, by the stock pipelines' rules."""

from collections.abc import Mapping, Sequence

import numpy as np

from hftools.data.schema import Task


def to_probabilities(logits: np.ndarray, task: Task) -> np.ndarray:
    logits = np.asarray(logits, dtype=np.float64)
    if task is Task.MULTI_LABEL:
        return np.exp(-np.logaddexp(0, -logits))
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def decide(
    probabilities: np.ndarray, task: Task, labels: Sequence[str], thresholds: Mapping[str, float] | None = None
) -> np.ndarray:
    """Each post's label index, or its row of 0s and 1s. A label with a threshold is given when it reaches it."""
    thresholds = thresholds or {}
    if task is Task.MULTI_LABEL:
        return (probabilities >= [thresholds.get(label, 0.5) for label in labels]).astype(np.int64)
    ranking = probabilities.copy()
    for label, threshold in thresholds.items():
        column = labels.index(label)
        ranking[:, column] = np.where(probabilities[:, column] >= threshold, np.inf, -np.inf)
    return ranking.argmax(-1)
