"""What single-label classifiers and taggers share: their outputs exclude each other."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hftools.data.schema import IGNORED, Task

if TYPE_CHECKING:
    from torch import Tensor


class SoftmaxTask(Task):
    exclusive = True

    def cross_entropy(self, logits: Tensor, targets: Tensor, weights: Any = None, smoothing: float = 0) -> Tensor:
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits.movedim(-1, 1), targets, weights, reduction="none", label_smoothing=smoothing)

    def accuracy(self, logits: Tensor, targets: Tensor) -> Tensor:
        targets = targets.argmax(-1) if targets.is_floating_point() else targets
        return (logits.argmax(-1) == targets).sum() / (targets != IGNORED).sum().clamp(min=1)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        powers = np.exp(np.asarray(logits, dtype=np.float64) - logits.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def logits_of(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log(probabilities.clip(min=1e-300))

    def decide(self, probabilities: np.ndarray, labels: Sequence[str], thresholds: Any = None) -> np.ndarray:
        ranking = probabilities.copy()
        for label, threshold in (thresholds or {}).items():
            column = labels.index(label)
            ranking[:, column] = np.where(probabilities[:, column] >= threshold, np.inf, -np.inf)
        return ranking.argmax(-1)

    def margins(self, logits: np.ndarray) -> np.ndarray:
        ranked = np.sort(logits, -1)
        return ranked[..., -1] - ranked[..., -2]

    def any_of(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.sum(-1).clip(max=1)
