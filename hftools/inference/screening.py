"""A quick student in front of a classifier. It clears the plainly harmless posts, and flags none."""

from dataclasses import replace

import numpy as np

from hftools.data.labels import match_label
from hftools.errors import UserError
from hftools.inference.predictors import Classifier

DEFAULT_LEVEL = 0.1


class Screen:
    """Clears a post when `student` scores each harmful label under `level` times the model's threshold for it."""

    def __init__(self, model: Classifier, student: Classifier, level: float) -> None:
        matches = [match_label(label, student.labels) for label in model.labels]
        if None in matches or len(matches) != len(student.labels) or student.task is not model.task:
            raise UserError(
                f"Expected a screen with the model's labels, {', '.join(model.labels)}, but it has "
                f"{', '.join(student.labels)}. Pass a student that was distilled from this model."
            )
        self.model, self.student = model, student
        self.columns = [student.labels.index(match) for match in matches if match]
        even = 1 / len(matches) if model.task.exclusive else 0.5
        self.limits = [
            level * model.thresholds.get(label, even) if model.is_harmful(label) else np.inf for label in model.labels
        ]

    def first_pass(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The student's scores, and which posts they clear."""
        scores = self.student.probabilities(texts)[:, self.columns]
        return scores, np.asarray((scores < self.limits).all(axis=1))

    def score(self, texts: list[str]) -> np.ndarray:
        scores, cleared = self.first_pass(texts)
        scores[~cleared] = self.model.probabilities([texts[row] for row in np.flatnonzero(~cleared)])
        return scores

    @property
    def classifier(self) -> Classifier:
        return replace(self.model, score=self.score)
