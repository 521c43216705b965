"""Seeded, stratified splits that keep the copies of a post on one side."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from hftools.data.schema import Task


class Item(NamedTuple):
    """An example in its final form, with its duplicate key and the number of the data set that it is from."""

    id: str
    text: str
    target: Any
    key: str
    source: int = 0


def hold_out(
    items: list[Item], task: Task, share: float, seed: int, sources: Collection[int] = (0,)
) -> tuple[list[Item], list[Item]]:
    """The rest, and a share of the distinct posts of some sources. Further copies of those are in neither."""
    held: set[int] = set()
    for stratum in _strata(items, _distinct(items), task, seed):
        if items[stratum[0]].source in sources:
            # Every class is held out at least once, and never whole.
            held.update(stratum[: min(max(1, round(share * len(stratum))), len(stratum) - 1)])
    return _part(items, held)


def folds(items: list[Item], task: Task, count: int, seed: int) -> Iterator[tuple[list[Item], list[Item]]]:
    """The rest and the fold, so that each distinct post is in one fold."""
    dealt = [index for stratum in _strata(items, _distinct(items), task, seed) for index in stratum]
    for fold in range(count):
        yield _part(items, set(dealt[fold::count]))


def subsample(items: list[Item], task: Task, size: int, seed: int) -> list[Item]:
    """`size` items in the proportions of the whole, with one of every class first."""
    strata = _strata(items, range(len(items)), task, seed)
    ranked = sorted((rank / len(stratum), index) for stratum in strata for rank, index in enumerate(stratum))
    return [items[index] for index in sorted(index for _, index in ranked[:size])]


def _part(items: list[Item], held: set[int]) -> tuple[list[Item], list[Item]]:
    keys = {items[index].key for index in held}
    return [item for item in items if item.key not in keys], [items[index] for index in sorted(held)]


def _distinct(items: list[Item]) -> list[int]:
    """The position of each post's first copy."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        first.setdefault(item.key, index)
    return list(first.values())


def _strata(items: list[Item], indices: Sequence[int], task: Task, seed: int) -> list[list[int]]:
    """Positions by source and class, shuffled. A multi-label post counts as its rarest label."""
    classes = [task.strata(items[index].target) for index in indices]
    sizes = Counter(name for names in classes for name in names)
    strata = defaultdict(list)
    for index, names in zip(indices, classes, strict=True):
        strata[items[index].source, min(names, key=sizes.__getitem__, default=-1)].append(index)
    generator = random.Random(seed)
    ordered = [sorted(strata[key], key=lambda index: items[index].key) for key in sorted(strata)]
    for stratum in ordered:
        generator.shuffle(stratum)
    return ordered
