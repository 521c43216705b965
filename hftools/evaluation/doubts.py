"""Posts on which a classifier and the labels disagree. Either may be the one at fault."""

import numpy as np

from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import indicators


def disagreements(scored: Scored) -> list[tuple[int, float]]:
    """Each such post's index and the probability of its given label, least probable first.

    For a multi-label post that is the probability of its most doubted 0 or 1.
    """
    probabilities = np.asarray(scored.probabilities)
    gold, predicted = (indicators(answers, len(scored.labels)) for answers in (scored.gold, scored.predicted))
    given, differs = np.where(gold, probabilities, 1 - probabilities).min(axis=1), (gold != predicted).any(axis=1)
    return [(int(index), float(given[index])) for index in np.argsort(given, kind="stable") if differs[index]]
