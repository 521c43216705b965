"""How often a fitted threshold keeps its promise on fresh posts, by resampling."""

from typing import NamedTuple

import numpy as np

from hftools.evaluation.bootstrap import SEED
from hftools.evaluation.operating_points import Goal, fit_threshold, more_posts_needed, rates_at


class Trials(NamedTuple):
    """For each trial: whether its threshold had a safety margin, whether it held, and the recall that it gave."""

    had_margin: np.ndarray
    held: np.ndarray
    recall: np.ndarray


def run_trials(goal: Goal, present: np.ndarray, scores: np.ndarray, size: int, count: int) -> Trials:
    """Each trial fits on `size` posts drawn with replacement, and checks on as many again."""
    rng, results = np.random.default_rng(SEED), []
    for _ in range(count):
        fitting, fresh = ((present[rows], scores[rows]) for rows in rng.integers(len(scores), size=(2, size)))
        threshold = fit_threshold(goal, *fitting)
        reached = rates_at(*fresh, threshold)
        results.append((more_posts_needed(goal, *fitting, threshold) == 0, goal.is_met(reached), reached["recall"]))
    return Trials(*map(np.array, zip(*results, strict=True)))
