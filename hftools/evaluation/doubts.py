"""Posts on which a classifier and the labels disagree. Either may be the one at fault."""

import numpy as np

from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import known_cells


def disagreements(scored: Scored) -> list[tuple[int, float]]:
    """Each such post's index and the probability of its given label, least probable first.

    For a multi-label post that is the probability of its most doubted 0 or 1.
    """
    probabilities, tallies = np.asarray(scored.probabilities), scored.task.tallies(scored)
    given = np.where(tallies["gold"], probabilities, 1 - probabilities * known_cells(scored.gold)).min(axis=1)
    differs = ~tallies["correct"]
    return [(int(index), float(given[index])) for index in np.argsort(given, kind="stable") if differs[index]]
