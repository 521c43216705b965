"""Seeded, stratified splits that keep the copies of a post, and the posts of a group, on one side."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hftools.data.schema import Task

SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "development"),
    "test": ("test", "testing"),
}

# The positions of the posts that go to one side together.
Unit = Sequence[int]


class Item(NamedTuple):
    """An example in its final form, with its duplicate key and the number of the data set that it is from."""

    id: str
    text: str
    target: Any
    key: str
    source: int = 0
    group: str = ""


def hold_out(
    items: list[Item],
    task: Task,
    share: float,
    seed: int,
    sources: Collection[int] | None = None,
    barred: Collection[str] = (),
    preferred: Collection[str] = (),
) -> tuple[list[Item], list[Item]]:
    """The rest, and a share of the distinct posts of some sources. Further copies of those are in neither.

    Posts with a `preferred` key are held out first, and those with a `barred` key never.
    """
    held: list[int] = []
    for stratum in _strata(items, _units(items), task, seed):
        if sources is not None and items[stratum[0][0]].source not in sources:
            continue
        size, free = sum(map(len, stratum)), _without(stratum, items, barred)
        if preferred:
            free.sort(key=lambda unit: not any(items[index].key in preferred for index in unit))
        # Every class is held out at least once, and never whole.
        wanted = max(1, round(share * size))
        taken: list[int] = []
        for unit in free:
            if len(taken) + len(unit) / 2 <= wanted and len(taken) + len(unit) < size:
                taken += unit
        if not taken and free and len(stratum) > 1:
            smallest = min(free, key=len)
            taken = list(smallest)
        held += taken
    return _part(items, held)


def folds(
    items: list[Item], task: Task, count: int, seed: int, barred: Collection[str] = ()
) -> Iterator[tuple[list[Item], list[Item]]]:
    """The rest and the fold, so that each distinct post that is not `barred` is in one fold."""
    dealt: list[list[int]] = [[] for _ in range(count)]
    sizes = [(0, fold) for fold in range(count)]
    for stratum in _strata(items, _units(items), task, seed):
        for unit in _without(stratum, items, barred):
            size, smallest = sizes[0]
            dealt[smallest] += unit
            heapq.heapreplace(sizes, (size + len(unit), smallest))
    for fold in dealt:
        yield _part(items, fold)


def count_units(items: list[Item], barred: Collection[str] = ()) -> int:
    """The most folds that there can be."""
    return len(_without(_units(items), items, barred))


def subsample(items: list[Item], task: Task, size: int, seed: int) -> list[Item]:
    """`size` items in the proportions of the whole, with one of every class first."""
    strata = _strata(items, [(index,) for index in range(len(items))], task, seed)
    ranked = sorted((rank / len(stratum), unit[0]) for stratum in strata for rank, unit in enumerate(stratum))
    return [items[index] for index in sorted(index for _, index in ranked[:size])]


def _part(items: list[Item], held: Iterable[int]) -> tuple[list[Item], list[Item]]:
    chosen = [items[index] for index in sorted(held)]
    keys, groups = {item.key for item in chosen}, {item.group for item in chosen} - {""}
    return [item for item in items if item.key not in keys and item.group not in groups], chosen


def _units(items: list[Item]) -> list[Unit]:
    """Each post's first copy, alone or with the rest of its group."""
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        first.setdefault(item.key, index)
    groups = defaultdict(list)
    for index in first.values():
        if items[index].group:
            groups[items[index].group].append(index)
    return [*((index,) for index in first.values() if not items[index].group), *groups.values()]


def _without(units: list[Unit], items: list[Item], keys: Collection[str]) -> list[Unit]:
    return [unit for unit in units if not any(items[index].key in keys for index in unit)] if keys else list(units)


def _strata(items: list[Item], units: Sequence[Unit], task: Task, seed: int) -> list[list[Unit]]:
    """Units by source and class, shuffled. One with several labels counts as its rarest."""
    classes = [[name for index in unit for name in task.strata(items[index].target)] for unit in units]
    sizes = Counter(name for names in classes for name in names)
    strata = defaultdict(list)
    for unit, names in zip(units, classes, strict=True):
        strata[items[unit[0]].source, min(names, key=sizes.__getitem__, default=-1)].append(unit)
    generator = random.Random(seed)
    ordered = [
        sorted(strata[key], key=lambda unit: items[unit[0]].group or items[unit[0]].key) for key in sorted(strata)
    ]
    for stratum in ordered:
        generator.shuffle(stratum)
    return ordered
