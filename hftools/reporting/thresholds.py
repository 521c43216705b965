"""What each threshold would flag, catch and miss."""

from typing import NamedTuple

import numpy as np

from hftools.data.labels import harmless_label
from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import label_columns, ratio
from hftools.reporting.summary import score_on
from hftools.reporting.tables import Rows

THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
HEADER = ["Threshold", "Flagged", "Caught", "Missed", "False alarms", "Precision"]


class ThresholdTable(NamedTuple):
    """Of the `judged` posts, `present` have the label. `in_use` is the index of the row that the model follows."""

    judged: int
    present: int
    rows: Rows
    in_use: int | None


def threshold_tables(scored: Scored, fitted: dict[str, float]) -> dict[str, ThresholdTable]:
    """A table for each label that can be flagged. `fitted` holds the thresholds of the run's operating point."""
    if scored.probabilities is None or not np.isfinite(scored.probabilities).all():
        return {}
    # Among three exclusive labels or more the likeliest wins, which is no fixed threshold.
    usual = None if scored.task.exclusive and (fitted or len(scored.labels) > 2) else 0.5
    return {
        label: _table(present, scores, fitted.get(label, usual))
        for label, (present, scores) in zip(
            scored.labels, label_columns(scored.probabilities, scored.gold), strict=True
        )
        if len(present) and (label in fitted or label != harmless_label(scored.labels))
    }


def _table(present: np.ndarray, scores: np.ndarray, in_use: float | None) -> ThresholdTable:
    thresholds = sorted(THRESHOLDS if in_use is None else {*THRESHOLDS, in_use})
    rows = [HEADER]
    for threshold in thresholds:
        flagged, caught = (scores >= threshold).sum(), (scores[present] >= threshold).sum()
        counts = (flagged, caught, present.sum() - caught, flagged - caught)
        precision = score_on(int(flagged), float(ratio(caught, flagged)))
        rows.append([f"{threshold:.4g}", *(f"{count:,}" for count in counts), precision])
    row_in_use = None if in_use is None else thresholds.index(in_use) + 1
    return ThresholdTable(len(present), int(present.sum()), rows, row_in_use)
