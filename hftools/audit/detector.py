"""Any classifier, seen as a judge of one question: is this post hateful?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hftools.data.labels import HATE_LABELS, harmless_label, label_key, match_label
from hftools.errors import UserError
from hftools.evaluation.tallies import indicators
from hftools.inference.predictors import Classifier


class Verdicts(NamedTuple):
    """For each post, the probability of hate, and whether the model's own decision flags it."""

    scores: np.ndarray
    flagged: np.ndarray


def choose_hateful(labels: Sequence[str], request: str | None, flag: str) -> list[str]:
    """The labels that `request` names, or else the one label that can sensibly mean hateful."""
    listed = ", ".join(labels[:20])
    if request:
        named = {name: match_label(name, labels) for name in request.split(",")}
        if unknown := [name for name, label in named.items() if label is None]:
            raise UserError(f"{flag} expects some of {listed}; found {unknown[0]!r}.")
        return [label for label in labels if label in named.values()]
    hate = [label for label in labels if label_key(label) in HATE_LABELS]
    candidates = hate or [label for label in labels if label != harmless_label(labels)]
    if len(candidates) > 1:
        raise UserError(f"Cannot tell which of the labels {listed} mean hateful. Name them with {flag}.")
    return candidates


class Detector:
    def __init__(self, classifier: Classifier, hateful_labels: str | None = None) -> None:
        self.classifier = classifier
        self.hateful_labels = choose_hateful(classifier.labels, hateful_labels, "--hateful_labels")
        self.columns = [classifier.labels.index(label) for label in self.hateful_labels]
        if not self.columns or (classifier.task.exclusive and len(self.columns) == len(classifier.labels)):
            raise UserError(f"Expected --hateful_labels to name some of {', '.join(classifier.labels)}, but not all.")

    def judge(self, texts: list[str]) -> Verdicts:
        probabilities = self.classifier.probabilities(texts)
        decisions = indicators(self.classifier.decide(probabilities), len(self.classifier.labels))
        return Verdicts(self.classifier.task.any_of(probabilities[:, self.columns]), decisions[:, self.columns].max(1))
