"""Cyclical learning rates (Smith, 2017)."""

from collections.abc import Callable

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

LOWEST_SHARE = 0.1
# The amplitude, given the cycle, the step and gamma.
POLICIES: dict[str, Callable[[int, int, float], float]] = {
    "triangular": lambda cycle, step, gamma: 1.0,
    "triangular2": lambda cycle, step, gamma: 0.5**cycle,
    "exp_range": lambda cycle, step, gamma: gamma**step,
}


def cyclical_schedule(optimizer: Optimizer, policy: str, steps_per_cycle: float, gamma: float) -> LambdaLR:
    """Rise from a tenth of the optimizer's rate to all of it and back. It depends on the step alone, so it resumes."""

    def share(step: int) -> float:
        cycle, phase = divmod(step / steps_per_cycle, 1)
        height = 1 - abs(2 * phase - 1)
        return LOWEST_SHARE + (1 - LOWEST_SHARE) * height * POLICIES[policy](int(cycle), step, gamma)

    return LambdaLR(optimizer, share)
