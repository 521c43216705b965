"""Scores on a part of a split: the posts of one source, or those that several runs share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hftools.evaluation.scoring import Scored

if TYPE_CHECKING:
    from datasets import Dataset


def select(scored: Scored, indices: Sequence[int]) -> Scored:
    columns = ("ids", "texts", "gold", "predicted", "probabilities", "digests")
    filled = {name: column for name in columns if (column := getattr(scored, name)) is not None and len(column)}
    chosen: dict[str, Any] = {name: [column[index] for index in indices] for name, column in filled.items()}
    return replace(scored, **chosen)


def measure_with_sources(scored: Scored, split: Dataset) -> dict[str, Any]:
    """The split's scores and, if it has several sources, those of each under `by_source`."""
    positions = defaultdict(list)
    for index, source in enumerate(split["source"][:] if "source" in split.column_names else []):
        positions[source].append(index)
    if len(positions) < 2:
        return scored.measure()
    return scored.measure() | {"by_source": {name: select(scored, own).measure() for name, own in positions.items()}}
