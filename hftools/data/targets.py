"""The labels in a table's cells, read into one form for each task."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from hftools.data.cells import as_score, cell_values, is_missing, value_key
from hftools.data.examples import Example, Labelled, read_each
from hftools.data.label_columns import LABEL, familiar_label_columns
from hftools.data.label_rules import Items, cell_items
from hftools.data.labels import harmless_label, label_key, match_label
from hftools.data.posts import as_list
from hftools.data.reading import Reading
from hftools.data.schema import UNKNOWN, Task
from hftools.errors import UserError
from hftools.files.table import HEAD_ROWS, Table, as_text, listed, shown, well_formed

_SKIP_ADVICE = "Label the row or remove it. To use the labelled rows alone, pass --blank_labels skip."
_VOTES_ADVICE = " If these are counts of votes, pass --min_votes: 1 for any vote, 2 for most of three."


@dataclass
class TargetReader:
    """Reads classifiers' targets. `like` is the data that a held-out file must agree with."""

    table: Table
    rows: list[Example]
    columns: list[str]
    reading: Reading
    like: Labelled | None = None

    def read(self) -> Labelled:
        """The cells decide between one label for each post and several."""
        column = self.columns[0]
        expected = self.like.labels() if self.like and not self.like.task.exclusive else []
        if self.reading.labels:
            return self._by_rules()
        if len(self.columns) > 1 or match_label(column, expected):
            return self._scores()
        if any(as_list(row.target.get(column)) is not None for row in self.rows[:HEAD_ROWS]):
            return self._lists(as_list)
        values = {as_text(row.target.get(column)).strip() for row in self.rows}
        same_layout = self.like and self.like.examples and self.like.columns == self.columns
        if (expected and same_layout) or self._separators_part_labels(values, expected):
            return self._without_harmless(self._lists(cell_values), expected)
        scores = {value: as_score(value) for value in values if not is_missing(value)}
        if self.reading.classes or not scores or None in scores.values():
            return self._classes()
        numbers = {score for score in scores.values() if score is not None}
        has_own_name = not match_label(column, LABEL)
        if (
            self.reading.min_votes
            or not all(number.is_integer() for number in numbers)
            or any(match_label(column, names) for names in familiar_label_columns())
            or (numbers <= {0, 1} and (has_own_name or self.reading.blank_labels == "negative"))
        ):
            return _as_two_classes(self._scores(), [f"not_{column}", column] if has_own_name else ["0", "1"])
        classes = self._classes().renamed(
            {name: as_text(score) for name, score in scores.items() if not name.isalpha()}
        )
        what = f"read {column!r} as classes (counts of votes take --min_votes); classes"
        return classes.noting(len(numbers) if has_own_name and not self.like else 0, what)

    def _separators_part_labels(self, values: set[str], expected: list[str]) -> bool:
        """They do if a part recurs in another value, and they are not decimal commas."""
        if not self.reading.classes and all(as_score(value) is not None for value in values if value):
            return False
        if self.like and self.like.task.exclusive:
            return False
        lists = {frozenset(map(label_key, cell_values(value))) for value in values}
        seen = Counter([*(part for parts in lists for part in parts), *map(label_key, expected)])
        return any(len(parts) > 1 and seen[part] > 1 for parts in lists for part in parts)

    def _name(self, cell: Any) -> str:
        name, classes, column = well_formed(as_text(cell).strip()), self.reading.classes, self.columns[0]
        if is_missing(name) or isinstance(cell, list | dict):
            raise UserError(f"expected a label in {column!r}, but found {shown(cell)}. {_SKIP_ADVICE}")
        if not classes:
            return name
        if (key := value_key(name)) not in classes and as_score(name) is not None:
            raise UserError(f"expected one of the classes {listed(classes)} in {column!r}, but found {shown(cell)}.")
        return classes.get(name) or classes.get(key, name)

    def _labelled(self, task: Task, read: Callable[[Any], Any]) -> Labelled:
        column, classes = self.columns[0], self.reading.classes
        # A held-out file may name the labels that its training file has votes for.
        if self.reading.min_votes and not (self.like and self.like.examples):
            raise self.table.error(
                f"--min_votes needs counts of votes, but {column!r} holds labels. Leave it out or, among several "
                "files, give it to one: --min_votes NAME:2. For a row for each annotator, pass --majority_vote."
            )
        examples = read_each(self.table.path, self.rows, lambda row: row.with_target(read(row.target.get(column))))
        declared, numbers = list(dict.fromkeys(classes.values())), {name: key for key, name in classes.items()}
        return Labelled(self.table.path, task, self.columns, examples, declared, numbers=numbers)

    def _classes(self) -> Labelled:
        known_name = cache(self._name)
        return self._labelled(Task.SINGLE_LABEL, lambda cell: (known_name if type(cell) is str else self._name)(cell))

    def _lists(self, split: Callable[[Any], list[Any] | None]) -> Labelled:
        def read(cell: Any) -> list[str]:
            if is_missing(cell) and self.reading.blank_labels == "negative":
                return []
            items = None if is_missing(cell) else split(cell)
            if items is None or not (self.reading.classes or all(isinstance(item, str) for item in items)):
                raise UserError(
                    f"expected a list of label names in {self.columns[0]!r}, but found {shown(cell)}. Write [] for "
                    "none, or pass --blank_labels negative or skip. For spans, use the hate_spans recipe."
                )
            return list(map(self._name, items))

        return self._labelled(Task.MULTI_LABEL, read)

    def _without_harmless(self, lists: Labelled, expected: list[str]) -> Labelled:
        """A name such as `Neutral` that always stands alone only fills the cell of a post with no label."""
        taken = [*expected, *lists.declared, *{name for one in lists.examples if one.target[1:] for name in one.target}]
        fillers = {name for name in lists.spellings() if harmless_label([name]) and not match_label(name, taken)}
        examples = [one if fillers.isdisjoint(one.target) else one.with_target([]) for one in lists.examples]
        emptied = sum(not fillers.isdisjoint(one.target) for one in lists.examples)
        lists = lists.noting(sum(len(one.target) > 1 for one in examples), "split cells into several labels")
        return replace(lists, examples=examples).noting(emptied, f"read {listed(sorted(fillers))} as no label; posts")

    def _scores(self) -> Labelled:
        rounded = 0

        def answers(cells: Mapping[str, Any]) -> tuple[int, ...]:
            nonlocal rounded
            scores = [self._score(cells.get(column), column) for column in self.columns]
            rounded += any(0 < score < 1 for score in scores)
            return tuple(UNKNOWN if score == UNKNOWN else int(score >= 0.5) for score in scores)

        labelled = self._from_answers(self.columns, answers, "left out posts marked -1 (not scored)")
        if self.reading.min_votes:
            what = f"a label takes {self.reading.min_votes} or more votes; posts with a label"
            labelled = labelled.noting(sum(bool(one.target) for one in labelled.examples), what)
        return labelled.noting(rounded, "rounded fractional labels (0.5 and up is positive) of posts")

    def _score(self, cell: Any, column: str) -> float:
        score, reading = as_score(cell), self.reading
        if reading.unknown_values and value_key(cell) in map(value_key, reading.unknown_values):
            return UNKNOWN
        if (score is None or score != score) and is_missing(cell):
            if reading.blank_labels:
                return 0 if reading.blank_labels == "negative" else UNKNOWN
            raise UserError(
                f"expected a label in {column!r}, but found {shown(cell)}. Fill it in, or pass --blank_labels: "
                "skip leaves the row out, unknown ignores this label alone, and negative reads it as 0."
            )
        if score == UNKNOWN:
            return UNKNOWN
        if reading.min_votes:
            if score is None or score < 0 or not score.is_integer():
                raise UserError(f"expected a count of votes in {column!r} (--min_votes), but found {shown(cell)}.")
            return float(score >= reading.min_votes)
        if score is None or not 0 <= score <= 1:
            advice = _VOTES_ADVICE if score and score.is_integer() else ""
            raise UserError(f"expected 0, 1 or a share between them in {column!r}, but found {shown(cell)}.{advice}")
        return score

    def _by_rules(self) -> Labelled:
        rules, reading = self.reading.labels, self.reading
        conditions = [condition for rule in rules.values() for condition in rule.conditions]
        named = dict(zip(dict.fromkeys(one.column for one in conditions), self.columns, strict=True))
        classes = {name: reading.classes if match_label(name, reading.label_column or [name]) else {} for name in named}
        seen: dict[str, set[str]] = {name: {""} for name in named}
        known: dict[tuple[str, ...], tuple[int, ...]] = {}

        def answers(cells: Mapping[str, Any]) -> tuple[int, ...]:
            key = tuple(as_text(cells.get(column)) for column in self.columns)
            if key not in known:
                row: dict[str, Items] = {name: cell_items(cells.get(named[name]), classes[name]) for name in named}
                for name, items in row.items():
                    seen[name].update(*items)
                known[key] = tuple(rule.answer(row) for rule in rules.values())
            return known[key]

        labelled = self._from_answers(list(rules), answers, "left out posts whose labels are all unknown")
        unused = sorted({f"{one.column}={value}" for one in conditions for value in one.values - seen[one.column]})
        labelled = labelled.noting(0 if self.like else len(unused), f"no row has the rules' values {listed(unused)}")
        if len(rules) > 1:
            return labelled
        return _as_two_classes(labelled, [f"not_{labelled.declared[0]}", *labelled.declared])

    def _from_answers(self, labels: list[str], answers: Callable[[Any], tuple[int, ...]], dropped: str) -> Labelled:
        """From each row's 1, 0 or `UNKNOWN` for each label."""

        @cache
        def named(row: tuple[int, ...]) -> tuple[list[str], frozenset[str]]:
            pairs = list(zip(labels, row, strict=True))
            return [name for name, one in pairs if one == 1], frozenset(name for name, one in pairs if one == UNKNOWN)

        examples = read_each(self.table.path, self.rows, lambda row: row.with_target(*named(answers(row.target))))
        kept = [example for example in examples if len(example.unknown) < len(labels)]
        labelled = Labelled(self.table.path, Task.MULTI_LABEL, self.columns, kept, labels)
        labelled = labelled.noting(len(examples) - len(kept), dropped)
        return labelled.noting(sum(bool(example.unknown) for example in kept), "posts with some labels unknown")


def _as_two_classes(one_label: Labelled, names: list[str]) -> Labelled:
    examples = [example.with_target(names[len(example.target)]) for example in one_label.examples]
    numbers = {name: str(number) for number, name in enumerate(names)}
    return replace(one_label, task=Task.SINGLE_LABEL, examples=examples, declared=names, numbers=numbers)
