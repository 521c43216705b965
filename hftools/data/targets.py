"""The labels in a table's cells, read into one form for each task."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from hftools.data import columns
from hftools.data.label_columns import JIGSAW, LABEL, as_score
from hftools.data.labels import label_names
from hftools.data.posts import Post, as_list, well_formed
from hftools.data.schema import Span, Task
from hftools.data.span_cells import cell_items, spans_from_positions, spans_from_tags
from hftools.data.spans import merge_spans
from hftools.errors import UserError
from hftools.files.table import Table, as_text, is_blank, listed, shown

_NOT_SCORED = -1
# "None" is not among them: it is a label of HASOC's.
_MISSING = frozenset(("", "nan", "null", "na", "n/a", "#n/a", "?"))


class Example(NamedTuple):
    """`target` is a label's name, a list of names or a list of spans."""

    id: str
    text: str
    target: Any
    row: int


@dataclass(frozen=True)
class Labelled:
    """The examples of one file. `declared` are labels that its columns name, whether or not a post has them."""

    path: Path
    task: Task
    columns: list[str]
    examples: list[Example]
    declared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    mapped: list[str] = field(default_factory=list)

    def names_in(self, example: Example) -> list[str]:
        return self.task.names_in(example.target)

    def labels(self) -> list[str]:
        """In the file's declared order if it has one, else sorted."""
        used = label_names(name for example in self.examples for name in self.names_in(example))
        if self.task is Task.MULTI_LABEL or not self.examples:
            return self.declared or used
        return [name for name in self.declared if name in used] + [name for name in used if name not in self.declared]

    def spellings(self) -> set[str]:
        return {name for example in self.examples for name in self.names_in(example)}

    def renamed(self, names: dict[str, str]) -> "Labelled":
        if all(old == new for old, new in names.items()):
            return self
        examples = [Example(id, text, self.task.renamed(target, names), row) for id, text, target, row in self.examples]
        declared = list(dict.fromkeys(names.get(name, name) for name in self.declared))
        return replace(self, examples=examples, declared=declared)


def read_targets(table: Table, posts: list[Post], label_columns: list[str], wish: Task) -> Labelled:
    """Read the label cells of posts. Unless the wish is for tags, the cells decide between one label and several."""
    column = label_columns[0]
    if wish is Task.TAGGING:
        return _read_spans(table, posts, column)
    if len(label_columns) > 1:
        return _read_scores(table, posts, label_columns)
    if any(as_list(cell) is not None for cell in table.sample(column)):
        return _read_lists(table, posts, column)
    classes = _read_classes(table, posts, column)
    scores = {name: as_score(name) for name in classes.spellings()}
    if classes.declared or None in scores.values():
        return classes
    fractional = any(score is not None and not score.is_integer() for score in scores.values())
    named_for_its_label = column not in table.named(LABEL)
    if not (fractional or column in table.named(JIGSAW) or (named_for_its_label and {*scores.values()} <= {0, 1})):
        whole = {name: as_text(score) for name, score in scores.items() if not name.isalpha()}
        return classes.renamed(whole)
    flags = _read_scores(table, posts, label_columns)
    names = [f"not_{column}", column] if named_for_its_label else ["0", "1"]
    examples = [example._replace(target=names[len(example.target)]) for example in flags.examples]
    return replace(flags, task=Task.SINGLE_LABEL, examples=examples, declared=names)


def _examples(table: Table, posts: list[Post], read: Callable[[Post], Any]) -> list[Example]:
    examples = []
    for post in posts:
        try:
            examples.append(Example(post.id, post.text, read(post), post.row))
        except UserError as error:
            raise table.error(str(error), post.row) from None
    return examples


def _class_name(cell: Any, column: str, declared: list[str]) -> str:
    name = well_formed(as_text(cell).strip())
    if name.lower() in _MISSING or isinstance(cell, list | dict):
        raise UserError(f"expected a label in {column!r}, but found {shown(cell)}. Label the row or remove it.")
    if not declared or (number := as_score(name)) is None:
        return name
    if not (number.is_integer() and 0 <= number < len(declared)):
        raise UserError(f"expected a class from 0 to {len(declared) - 1} in {column!r}, but found {shown(cell)}.")
    return declared[int(number)]


def _read_classes(table: Table, posts: list[Post], column: str) -> Labelled:
    declared = table.class_names.get(column, [])
    examples = _examples(table, posts, lambda post: _class_name(post.columns.get(column), column, declared))
    return Labelled(table.path, Task.SINGLE_LABEL, [column], examples, declared)


def _read_lists(table: Table, posts: list[Post], column: str) -> Labelled:
    declared = table.class_names.get(column, [])

    def read(post: Post) -> list[str]:
        cell = post.columns.get(column)
        items = as_list(cell)
        if items is None or not (declared or all(isinstance(item, str) for item in items)):
            raise UserError(
                f"expected a list of label names in {column!r}, but found {shown(cell)}. "
                "Write [] for none. For spans, use the hate_spans recipe."
            )
        return [_class_name(item, column, declared) for item in items]

    return Labelled(table.path, Task.MULTI_LABEL, [column], _examples(table, posts, read), declared)


def _read_scores(table: Table, posts: list[Post], label_columns: list[str]) -> Labelled:
    rounded = 0

    def read(post: Post) -> list[str] | None:
        nonlocal rounded
        scores = [_score(post.columns.get(column), column) for column in label_columns]
        if _NOT_SCORED in scores:
            if max(scores) != _NOT_SCORED:
                raise UserError(
                    f"-1 marks a post that is not scored, so expected it in all of {listed(label_columns)}."
                )
            return None
        rounded += any(0 < score < 1 for score in scores)
        return [column for column, score in zip(label_columns, scores, strict=True) if score >= 0.5]

    examples = [example for example in _examples(table, posts, read) if example.target is not None]
    notes = counted(table.path, len(posts) - len(examples), "left out posts marked -1 (not scored)")
    notes += counted(table.path, rounded, "rounded fractional labels (0.5 and up is positive) of posts")
    return Labelled(table.path, Task.MULTI_LABEL, label_columns, examples, label_columns, notes)


def _score(cell: Any, column: str) -> float:
    score = as_score(cell)
    if score is None or not (0 <= score <= 1 or score == _NOT_SCORED):
        raise UserError(f"expected 0, 1 or a share between them in {column!r}, but found {shown(cell)}.")
    return score


def _read_spans(table: Table, posts: list[Post], column: str) -> Labelled:
    tag_names = table.class_names.get(column)
    tokens = next(iter(table.named(columns.TOKENS)), "")
    holds_tags = bool(tag_names) or column in table.named(columns.TAGS) or (tokens and column in table.named(LABEL))
    merged = 0

    def read(post: Post) -> list[Span]:
        nonlocal merged
        cell = post.columns.get(column)
        items = [] if is_blank(cell) else cell_items(cell)
        if tag_names:
            items = [_class_name(item, column, tag_names) for item in items]
        first = items[0] if items else None
        if isinstance(first, str) or (holds_tags and not isinstance(first, dict | list | tuple)):
            return spans_from_tags(post.text, items, as_list(post.columns.get(tokens)) if tokens else None)
        spans = spans_from_positions(post.text, items)
        separate = merge_spans(spans)
        merged += len(spans) - len(separate)
        return separate

    examples = _examples(table, posts, read)
    notes = counted(table.path, merged, "merged overlapping spans")
    notes += counted(
        table.path, sum(is_blank(post.columns.get(column)) for post in posts), "read empty cells as no spans"
    )
    return Labelled(table.path, Task.TAGGING, [column], examples, notes=notes)


def counted(path: Path, count: int, what: str) -> list[str]:
    """A note for the user, if there is anything to count."""
    return [f"{path.name}: {what}: {count:,}."] if count else []
