"""Labels derived from a file's columns: which values mean yes, no or unknown."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hftools.data.cells import as_score, cell_values, is_missing, value_key
from hftools.data.schema import UNKNOWN
from hftools.errors import UserError
from hftools.files.table import shown

# In the order in which they are tried.
ANSWERS = {"yes": 1, "unknown": UNKNOWN, "no": 0}
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"([<>]=?)\s*(-?\d*\.?\d+)")

# A cell's items, each as the set of its spellings. A blank cell has one item, spelled "".
Items = list[set[str]]


@dataclass(frozen=True)
class Condition:
    """A column holds one of these values or, with `only`, nothing else."""

    column: str
    values: frozenset[str]
    comparisons: tuple[tuple[str, float], ...]
    only: bool

    def holds(self, items: Items) -> bool:
        return bool(items) and (all if self.only else any)(map(self._matches, items))

    def _matches(self, spellings: set[str]) -> bool:
        numbers = (number for number in map(as_score, spellings) if number is not None)
        return not self.values.isdisjoint(spellings) or (
            bool(self.comparisons)
            and any(_COMPARISONS[sign](number, bound) for number in numbers for sign, bound in self.comparisons)
        )


@dataclass(frozen=True)
class Rule:
    """For each answer, its alternatives. An alternative applies when all its conditions hold."""

    answers: dict[str, list[list[Condition]]]

    @property
    def conditions(self) -> list[Condition]:
        return [one for alternatives in self.answers.values() for conditions in alternatives for one in conditions]

    def answer(self, row: Mapping[str, Items]) -> int:
        for name, alternatives in self.answers.items():
            if any(all(one.holds(row[one.column]) for one in conditions) for conditions in alternatives):
                return ANSWERS[name]
        if "no" in self.answers or any(row[one.column] == [{""}] for one in self.conditions):
            return UNKNOWN
        return 0


def cell_items(cell: Any, classes: Mapping[str, str]) -> Items:
    """An item is known by its own spelling, its class's name and, as a name may hold a comma, the whole cell."""
    if is_missing(cell):
        return [{""}]
    keys = map(value_key, cell_values(cell))
    return [{key, value_key(classes.get(key, key)), value_key(cell)} for key in keys]


def parse_rules(labels: Any) -> dict[str, Rule]:
    if not isinstance(labels, Mapping):
        raise UserError(f"expected a rule for each label, as in `hate: {{yes: {{hd: 1}}}}`, but found {shown(labels)}.")
    return {label: _rule(label, answers) for label, answers in labels.items()}


def _rule(label: str, answers: Any) -> Rule:
    if not isinstance(answers, Mapping) or not answers or not answers.keys() <= ANSWERS.keys():
        raise UserError(f"expected any of the keys yes, no and unknown under {label!r}, but found {shown(answers)}.")
    return Rule({name: _alternatives(answers[name]) for name in ANSWERS if name in answers})


def _alternatives(given: Any) -> list[list[Condition]]:
    alternatives = given if isinstance(given, list) else [given]
    if not all(isinstance(columns, Mapping) and columns for columns in alternatives):
        raise UserError(f"expected {{COLUMN: VALUES}}, or a list of such alternatives, but found {shown(given)}.")
    return [[_condition(*entry) for entry in columns.items()] for columns in alternatives]


def _condition(column: str, given: Any) -> Condition:
    only = isinstance(given, Mapping) and list(given) == ["only"]
    values = given["only"] if only else given
    values = values if isinstance(values, list) else [values]
    if not all(isinstance(value, str) for value in values):
        raise UserError(f"expected a value, a list or {{only: LIST}} for {column!r}, but found {shown(given)}.")
    comparisons = tuple((found[1], float(found[2])) for value in values if (found := _COMPARISON.fullmatch(value)))
    plain = frozenset(value_key(value) for value in values if not _COMPARISON.fullmatch(value))
    return Condition(column, plain, comparisons, only)
