"""How far scores would move on another sample of posts."""

from collections.abc import Sequence

import numpy as np

from hftools.evaluation.tallies import Tallies, scores_from

RESAMPLES = 1000
SEED = 0
SIGNIFICANCE = 0.05
MAX_WEIGHTS_IN_MEMORY = 2_000_000


def resample(systems: Sequence[Tallies], rng: np.random.Generator) -> list[dict[str, np.ndarray]]:
    """Each system's scores on the same resamples of their common posts."""
    blocks = [counts.reshape(len(counts), -1) for tallies in systems for counts in tallies.values()]
    table = np.hstack(blocks)
    # Posts with equal tallies are interchangeable, so it is enough to draw how many of each kind a resample holds.
    kinds, frequencies = np.unique(table, axis=0, return_counts=True)
    kinds = kinds.astype(float)
    step = max(1, MAX_WEIGHTS_IN_MEMORY // len(kinds))
    sizes = [min(step, RESAMPLES - start) for start in range(0, RESAMPLES, step)]
    sums = np.vstack([rng.multinomial(len(table), frequencies / len(table), size) @ kinds for size in sizes])
    columns = iter(np.hsplit(sums, np.cumsum([block.shape[1] for block in blocks])[:-1]))
    return [
        scores_from({name: next(columns).reshape(RESAMPLES, *counts.shape[1:]) for name, counts in tallies.items()})
        for tallies in systems
    ]


def interval(samples: np.ndarray) -> list[float]:
    """The middle 95% of the samples."""
    return np.quantile(samples, [0.025, 0.975]).tolist()


def intervals(tallies: Tallies) -> dict[str, list[float]]:
    """A 95% interval for each score."""
    [scores] = resample([tallies], np.random.default_rng(SEED))
    return {name: interval(samples) for name, samples in scores.items()}


def paired_differences(test_sets: Sequence[tuple[list[Tallies], list[Tallies]]], score: str) -> np.ndarray:
    """Resampled values of one model's mean score minus another's, given both models' runs on each test set.

    Runs are resampled as well as posts, so a lucky seed widens the interval.
    """
    rng = np.random.default_rng(SEED)

    def mean_of_redrawn(runs: np.ndarray) -> np.ndarray:
        return np.take_along_axis(runs, rng.integers(len(runs), size=runs.shape), axis=0).mean(axis=0)

    differences = []
    for first, second in test_sets:
        runs = np.array([scores[score] for scores in resample([*first, *second], rng)])
        differences.append(mean_of_redrawn(runs[: len(first)]) - mean_of_redrawn(runs[len(first) :]))
    return np.mean(differences, axis=0)


def p_value(differences: np.ndarray) -> float:
    """Two-sided, for the hypothesis that there is no difference."""
    rarer_side = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return min(1.0, 2 * (int(rarer_side) + 1) / (len(differences) + 1))
