"""A post has any number of labels. Its target is a 0, a 1 or `UNKNOWN` for each."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hftools.data.labels import harmless_label
from hftools.data.schema import UNKNOWN
from hftools.evaluation.scoring import Calibration
from hftools.tasks.classification import Classification, window_penalty

if TYPE_CHECKING:
    from torch import Tensor


class MultiLabel(Classification):
    column = "labels"
    exclusive = False
    problem_type = "multi_label_classification"
    submission = ("submission.csv", "csv")
    encoder_settings: ClassVar = {**Classification.encoder_settings, "learning_rate": 1e-4}

    def arrow_type(self) -> Any:
        import pyarrow as pa

        return pa.list_(pa.int64())

    def names_in(self, named: list[str]) -> list[str]:
        return named

    def renamed(self, named: list[str], names: Mapping[str, str]) -> list[str]:
        return [names.get(name, name) for name in named]

    def to_target(self, named: list[str], labels: Sequence[str]) -> list[int]:
        return [int(label in named) for label in labels]

    def to_named(self, target: Sequence[int], labels: Sequence[str]) -> list[str]:
        return [labels[index] for index in self.strata(target)]

    def strata(self, target: Sequence[int]) -> list[int]:
        return [index for index, present in enumerate(target) if present == 1]

    def harmless_target(self, labels: Sequence[str]) -> list[int]:
        return [int(label == harmless_label(labels)) for label in labels]

    def class_weights(self, targets: Sequence[Any], power: float) -> np.ndarray:
        """The weight of each label's positive posts against its negative ones."""
        table = np.array(targets)
        positives = table.clip(min=0).sum(0).clip(min=1)
        return (((table != UNKNOWN).sum(0) - positives).clip(min=1) / positives) ** power

    def cross_entropy(self, logits: Tensor, targets: Tensor, weights: Any = None, smoothing: float = 0) -> Tensor:
        from torch.nn.functional import binary_cross_entropy_with_logits

        smoothed = targets.float() * (1 - smoothing) + smoothing / 2
        losses = binary_cross_entropy_with_logits(logits, smoothed, pos_weight=weights, reduction="none")
        return losses * (targets != UNKNOWN)

    def accuracy(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (((logits > 0) == (targets > 0.5)) | (targets == UNKNOWN)).all(-1).float().mean()

    def calibrate(self, logits: np.ndarray, gold: np.ndarray, can_shift: bool) -> Calibration:
        """Each label is a two-class problem of its own."""
        from hftools.evaluation.calibration import fit, shift_for_label_f1

        fits = [
            fit(np.outer([-0.5, 0.5], column[known]), present[known], shift_for_label_f1 if can_shift else None)
            for column, present, known in zip(logits.T, gold.T, gold.T != UNKNOWN, strict=True)
        ]
        return Calibration(np.array([scale for scale, _ in fits]), np.array([shift[1] - shift[0] for _, shift in fits]))

    def worst_window(self, logits: np.ndarray, harmless: Callable[[], int]) -> np.ndarray:
        return logits.max(0) - window_penalty(self.probabilities(logits))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -np.asarray(logits, dtype=np.float64)))

    def logits_of(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log(probabilities.clip(min=1e-300)) - np.log1p(-probabilities.clip(max=1 - 1e-16))

    def decide(self, probabilities: np.ndarray, labels: Sequence[str], thresholds: Any = None) -> np.ndarray:
        return (probabilities >= [(thresholds or {}).get(label, 0.5) for label in labels]).astype(np.int64)

    def margins(self, logits: np.ndarray) -> np.ndarray:
        return np.abs(logits).min(-1)

    def any_of(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.max(-1)
