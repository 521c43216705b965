"""Notice a model that has stopped telling posts apart."""

from typing import Any

import numpy as np

from hftools.data.labels import harmless_label
from hftools.data.schema import Task
from hftools.data.spans import spans_to_offsets
from hftools.evaluation.scoring import Scored

# A model flags "nearly everything" when it passes less than this share of what the gold labels pass.
LEAST_PASSED = 0.1


def collapse_of(scored: Scored) -> str | None:
    """How the model has collapsed, in words, if it has."""
    if scored.task is Task.TAGGING:
        if not any(scored.predicted):
            return "it marks nothing in any validation post"
        if _unmarked(scored, scored.predicted) < LEAST_PASSED * _unmarked(scored, scored.gold):
            return "it marks nearly all the text of the validation posts"
    elif len(np.unique(scored.predicted, axis=0)) == 1:
        return "it gives every validation post the same answer"
    elif _unflagged(scored, scored.predicted) < LEAST_PASSED * _unflagged(scored, scored.gold):
        return "it flags nearly every validation post"
    return None


def _unflagged(scored: Scored, answers: Any) -> int:
    harmless = {harmless_label(scored.labels)}
    return sum(set(scored.names(answer)) <= harmless for answer in answers)


def _unmarked(scored: Scored, answers: Any) -> int:
    """Characters outside every span. Spaces do not count, since a tagger may mark each word apart."""
    return sum(
        len({offset for offset, character in enumerate(text) if not character.isspace()} - set(spans_to_offsets(spans)))
        for text, spans in zip(scored.texts, answers, strict=True)
    )
