"""What single- and multi-label classifiers share: one row of outputs for a whole post."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from hftools.data.labels import harmless_label
from hftools.data.schema import Task
from hftools.evaluation.scoring import MIN_UNFLAGGED_SHARE, Calibration, Scored, Validation
from hftools.evaluation.tallies import Tallies, label_tallies, total_scores

# Bounded, so that no amount of padding hides plain abuse.
MAX_WINDOW_PENALTY = 1.0


def window_penalty(harm: np.ndarray) -> np.ndarray:
    """In log-odds, for taking the maximum over many windows. It grows with the scores of the harmless ones."""
    return np.minimum(0.75 * np.log1p(np.where(harm < 0.5, harm, 0).sum(0)), MAX_WINDOW_PENALTY)


class Classification(Task):
    per_token = False
    pipeline = "text-classification"
    score_names = ("macro_f1", "weighted_f1", "accuracy", "auc")
    encoder_settings: ClassVar = {"frozen_layers": 1 / 3, "joined_share": 0.25}

    def output_names(self, labels: Sequence[str]) -> list[str]:
        return list(labels)

    def examples(self, tokens: Any, targets: Sequence[Any], outputs: list[str]) -> list[tuple[list[int], np.ndarray]]:
        """Only a post's first window, because a label does not say which window earned it."""
        firsts = (window for window in tokens.windows if window.owned_in_post.start == 0)
        return [(window.ids, np.array(targets[window.post])) for window in firsts]

    @abstractmethod
    def calibrate(self, logits: np.ndarray, gold: np.ndarray, can_shift: bool) -> Calibration: ...

    def validate(self, logits: Any, gold: Sequence[Any], outputs: list[str], can_shift: bool) -> Validation:
        logits, targets = np.array(logits), np.array(gold)
        calibration = self.calibrate(logits.astype(float), targets, can_shift)
        predicted = self.decide(self.probabilities(calibration.apply(logits)), outputs)
        scores = total_scores(label_tallies(targets, predicted, len(outputs)))
        return Validation(logits, targets, calibration, scores)

    @abstractmethod
    def worst_window(self, logits: np.ndarray, harmless: Callable[[], int]) -> np.ndarray: ...

    def join_windows(self, tokens: Any, logits: list[np.ndarray], harmless: Callable[[], int], width: int) -> Any:
        rows = np.array(logits, dtype=np.float32).reshape(len(logits), width)
        posts = [window.post for window in tokens.windows]
        if not posts or posts[-1] == len(posts) - 1:
            return rows
        by_post = np.split(rows, np.flatnonzero(np.diff(posts)) + 1)
        return np.array([own[0] if len(own) == 1 else self.worst_window(own, harmless) for own in by_post])

    def tallies(self, scored: Scored) -> Tallies:
        return label_tallies(scored.gold, scored.predicted, len(scored.labels))

    def measure(self, scored: Scored) -> dict[str, Any]:
        from hftools.evaluation.split_scores import classification_scores

        return classification_scores(self, scored.labels, scored.predicted, scored.gold, scored.probabilities)

    def collapse(self, scored: Scored) -> str | None:
        harmless = {harmless_label(scored.labels)}

        def passed(answers: Any) -> int:
            return sum(set(scored.names(answer)) <= harmless for answer in answers)

        if len(np.unique(scored.predicted, axis=0)) == 1:
            return "it gives every validation post the same answer"
        if passed(scored.predicted) < MIN_UNFLAGGED_SHARE * passed(scored.gold):
            return "it flags nearly every validation post"
        return None
