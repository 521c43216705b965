"""Labelled files: the one that defines a task's labels, and those that must agree with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hftools.data import columns
from hftools.data.label_columns import find_columns_for, find_label_columns, find_span_columns
from hftools.data.labels import harmless_label, match_label
from hftools.data.posts import Post, post_table, table_posts
from hftools.data.schema import Task
from hftools.data.targets import Labelled, counted, read_targets
from hftools.errors import UserError
from hftools.files.table import Row, Table, as_text, file_error, is_blank, listed, shown

_DAVIDSON_VOTES = ("hate_speech", "offensive_language", "neither")
_DAVIDSON_CLASSES = ["hate", "offensive", "neither"]


@dataclass(frozen=True)
class Reading:
    """What the user said about one data set's columns and labels."""

    text_column: str | None = None
    label_columns: list[str] = field(default_factory=list)
    label_map: dict[str, str] = field(default_factory=dict)


class NoLabelsError(UserError):
    """The file has posts but no labels, as a shared task's test file does."""


def parse_label_map(entries: Sequence[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for entry in entries:
        old, _, new = (part.strip() for part in entry.partition("="))
        if not (old and new) or names.setdefault(old, new) != new:
            raise UserError(f"Expected --label_map to give each label one new name, as in HOF=hate, but got {entry!r}.")
    return names


def read_training(table: Table, wish: Task, reading: Reading) -> Labelled:
    """Read the file whose labels define the task."""
    table, text_column, posts = _open(table, reading)
    chosen = [table.require(name, "--label_column") for name in reading.label_columns]
    if not chosen and wish is Task.TAGGING:
        chosen = find_span_columns(table)
        if not chosen:
            raise table.error(f"found no column of spans or tags. Pass --label_column: {listed(table.columns)}.")
    labelled = _read(table, posts, chosen or find_label_columns(table, text_column, wish), wish, reading)
    note = f"{table.path.name}: {len(posts):,} posts in {text_column!r}, labelled in {listed(labelled.columns)}."
    return replace(labelled, notes=[note, *labelled.notes])


def read_held_out(table: Table, labels_table: Table | None, like: Labelled, reading: Reading) -> Labelled:
    """Read a file for the task of `like`: from the same columns if it has them, else from the likeliest."""
    table, _, posts = _open(table, reading)
    if labels_table:
        posts = _join_labels(table, posts, labels_table)
        table = labels_table
    chosen = table.named(like.columns)
    if len(chosen) < len(like.columns) and chosen:
        raise table.error(f"expected the label columns {listed(like.columns)}, but found only {listed(chosen)}.")
    if not chosen and (labels_table or not reading.label_columns):
        tagging = like.task is Task.TAGGING
        chosen = find_span_columns(table) if tagging else find_columns_for(table, like.task, like.labels())
    if not chosen or all(_is_unlabelled(table, post, column) for post in posts for column in chosen):
        expected = f" in {listed(like.columns)}" if like.columns else ""
        message = (
            f"found no labels{expected}. Its columns are {listed(table.columns)}; --label_column picks among them."
        )
        raise (UserError if labels_table else NoLabelsError)(f"{table.path}: {message}")
    labelled = _read(table, posts, chosen, like.task, reading)
    if labelled.task is not like.task:
        raise table.error(f"expected {like.task} targets, but those in {listed(chosen)} are {labelled.task}.")
    return labelled


def conformed(labelled: Labelled, labels: Sequence[str]) -> Labelled:
    """The examples with every label spelled as in `labels`. Any other label is an error."""
    names = {name: match_label(name, labels) or "" for name in labelled.spellings()}
    if not all(names.values()):
        row, name = next(
            (one.row, name) for one in labelled.examples for name in labelled.names_in(one) if not names[name]
        )
        message = (
            f"expected one of the labels {listed(labels)}, but found {shown(name)}. Correct it or pass --label_map."
        )
        raise file_error(labelled.path, message, row)
    if labelled.task is Task.MULTI_LABEL and labelled.declared:
        missing = [label for label in labels if not match_label(label, labelled.declared)]
        if missing:
            raise file_error(labelled.path, f"expected a column for each label, but found none for {listed(missing)}.")
    return labelled.renamed(names)


def translated(labelled: Labelled, labels: Sequence[str]) -> Labelled:
    """Rename labels that can only mean the model's: harmless and harmful, or a tagger's one kind of span."""
    own = labelled.labels()
    pairs = []
    if labelled.task is Task.TAGGING and len(own) == len(labels) == 1:
        pairs = [(own[0], labels[0])]
    elif labelled.task is Task.SINGLE_LABEL and len(own) == len(labels) == 2:
        ours, theirs = harmless_label(own), harmless_label(labels)
        # Where the harmless labels already agree, another harmful one is more likely a slip than a synonym.
        if ours and theirs and not match_label(ours, labels):
            pairs = [(ours, theirs), (own[1 - own.index(ours)], labels[1 - labels.index(theirs)])]
    return _mapped(labelled, {old: new for old, new in pairs if not match_label(old, labels)})


def _open(table: Table, reading: Reading) -> tuple[Table, str, list[Post]]:
    if not table.head:
        raise table.error("expected a header and posts, but found no rows.")
    table, text_column = post_table(table, reading.text_column)
    if len(table.named(_DAVIDSON_VOTES)) == len(_DAVIDSON_VOTES):
        table.class_names = dict.fromkeys(table.named(["class"]), _DAVIDSON_CLASSES) | table.class_names
    posts = list(table_posts(table, text_column))
    if not any(post.text.strip() for post in posts):
        raise table.error(f"expected posts in {text_column!r}, but it is empty. Check --text_column.")
    return table, text_column, posts


def _read(table: Table, posts: list[Post], chosen: list[str], wish: Task, reading: Reading) -> Labelled:
    labelled = read_targets(table, posts, chosen, wish)
    if not labelled.examples:
        raise table.error("every post is marked -1 (not scored). Pass a file with labels.")
    empty = counted(table.path, sum(not example.text.strip() for example in labelled.examples), "kept empty posts")
    return _mapped(replace(labelled, notes=labelled.notes + empty), reading.label_map)


def _mapped(labelled: Labelled, label_map: dict[str, str]) -> Labelled:
    if not label_map:
        return labelled
    names, used = {}, []
    for name in {*labelled.spellings(), *labelled.declared}:
        key = match_label(name, list(label_map))
        # A class that the file spells as a number may be mapped by that number.
        if key is None and labelled.task is Task.SINGLE_LABEL and name in labelled.declared and not name.isdigit():
            key = match_label(str(labelled.declared.index(name)), list(label_map))
        if key is not None:
            names[name] = label_map[key]
            used.append(key)
    changed = sum(any(name in names for name in labelled.names_in(example)) for example in labelled.examples)
    pairs = ", ".join(f"{old} as {new}" for old, new in sorted(names.items()))
    notes = labelled.notes + counted(labelled.path, changed, f"read {pairs}; posts changed")
    return replace(labelled.renamed(names), notes=notes, mapped=used)


def _is_unlabelled(table: Table, post: Post, column: str) -> bool:
    """Hub data sets hide their test labels behind -1."""
    cell = post.columns.get(column)
    return is_blank(cell) or (cell == -1 and column in table.class_names)


def _join_labels(table: Table, posts: list[Post], labels: Table) -> list[Post]:
    """The posts, each with the cells and the row number of its line in the file of labels."""
    id_columns = labels.named(columns.ID)
    if not id_columns or not table.named(columns.ID):
        lacking = table if id_columns else labels
        raise lacking.error(
            f"expected an id column to match labels to posts, but the header is {listed(lacking.columns)}."
        )
    rows: dict[str, Row] = {}
    for row in labels.rows:
        identifier = as_text(row.values.get(id_columns[0])).strip()
        if rows.setdefault(identifier, row).values != row.values:
            raise labels.error(
                f"the id {shown(identifier)} has other labels in row {rows[identifier].number}.", row.number
            )
    # HASOC 2020 has two id columns, and a file of labels may use either.
    own_column = max(table.named(columns.ID), key=lambda name: as_text(posts[0].columns.get(name)).strip() in rows)
    joined = []
    for post in posts:
        identifier = as_text(post.columns.get(own_column)).strip()
        if identifier not in rows:
            raise table.error(
                f"the id {shown(identifier)} is not in {labels.path}. Every post needs a label.", post.row
            )
        joined.append(Post(post.id, post.text, rows[identifier].values, rows[identifier].number))
    return joined
