"""Scores of probabilities themselves: how well they are calibrated, and how well they rank."""

import numpy as np
from sklearn.metrics import roc_auc_score

from hftools.data.schema import UNKNOWN

BINS = 10


def confidence_and_outcome(probabilities: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stated probabilities and whether each came true: the top label's, or every label's when multi-label."""
    if gold.ndim == 2:
        return probabilities[gold != UNKNOWN], gold[gold != UNKNOWN] == 1
    return probabilities.max(axis=1), probabilities.argmax(axis=1) == gold


def reliability_bins(probabilities: np.ndarray, correct: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean probability, the share that came true and the count, for each bin that is not empty."""
    probabilities = np.asarray(probabilities, dtype=float)
    bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
    counts = np.bincount(bins)
    filled = counts > 0
    stated, observed = (np.bincount(bins, values)[filled] / counts[filled] for values in (probabilities, correct))
    return stated, observed, counts[filled]


def calibration_error(probabilities: np.ndarray, correct: np.ndarray) -> float:
    """The expected calibration error: the mean gap between stated and observed, weighted by each bin's count."""
    stated, observed, counts = reliability_bins(probabilities, correct)
    return float(np.average(np.abs(stated - observed), weights=counts))


def auc(present: np.ndarray, scores: np.ndarray) -> float | None:
    """None, unless some posts have the label and some lack it."""
    return float(roc_auc_score(present, scores)) if 0 < present.sum() < len(present) else None
