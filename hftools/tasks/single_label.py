"""Each post has exactly one label. Its target is that label's index."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from hftools.data.labels import harmless_label
from hftools.evaluation.scoring import Calibration
from hftools.tasks.classification import Classification, window_penalty
from hftools.tasks.softmax import SoftmaxTask


class SingleLabel(SoftmaxTask, Classification):
    column = "label"
    problem_type = "single_label_classification"
    submission = ("submission.csv", "hasoc")
    encoder_settings: ClassVar = {**Classification.encoder_settings, "learning_rate": 6e-5}

    def arrow_type(self) -> Any:
        import pyarrow as pa

        return pa.int64()

    def names_in(self, named: str) -> list[str]:
        return [named]

    def renamed(self, named: str, names: Mapping[str, str]) -> str:
        return names.get(named, named)

    def to_target(self, named: str, labels: Sequence[str]) -> int:
        return labels.index(named)

    def to_named(self, target: int, labels: Sequence[str]) -> str:
        return labels[target]

    def strata(self, target: int) -> list[int]:
        return [target]

    def harmless_target(self, labels: Sequence[str]) -> int | None:
        return labels.index(name) if (name := harmless_label(labels)) else None

    def class_weights(self, targets: Sequence[Any], power: float) -> np.ndarray:
        """They average 1 over the posts."""
        table = np.array(targets)
        counts = (table.sum(0) if table.ndim == 2 else np.bincount(table)).clip(min=1)
        weights = counts ** -float(power)
        return weights * counts.sum() / (weights @ counts)

    def calibrate(self, logits: np.ndarray, gold: np.ndarray, can_shift: bool) -> Calibration:
        from hftools.evaluation.calibration import fit, shift_for_macro_f1

        scale, shift = fit(logits.T.copy(), gold, shift_for_macro_f1 if can_shift else None)
        return Calibration(np.full(len(shift), scale), shift - shift.mean())

    def worst_window(self, logits: np.ndarray, harmless: Callable[[], int]) -> np.ndarray:
        harm = 1 - self.probabilities(logits)[:, harmless()]
        worst = logits[harm.argmax()].copy()
        worst[harmless()] += window_penalty(harm)
        return worst
