"""Posts on which a classifier and the labels disagree. Either may be the one at fault."""

import numpy as np

from hftools.data.schema import Task
from hftools.evaluation.scoring import Scored


def disagreements(scored: Scored) -> list[tuple[int, float]]:
    """Each such post's index and the probability of its given label, least probable first.

    For a multi-label post that is the probability of its most doubted 0 or 1.
    """
    probabilities = np.asarray(scored.probabilities)
    if scored.task is Task.MULTI_LABEL:
        given = np.where(scored.gold == 1, probabilities, 1 - probabilities).min(axis=1)
        differs = (scored.gold != scored.predicted).any(axis=1)
    else:
        given = probabilities[np.arange(len(probabilities)), scored.gold]
        differs = scored.gold != scored.predicted
    return [(int(index), float(given[index])) for index in np.argsort(given, kind="stable") if differs[index]]
