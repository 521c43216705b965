"""Labelled files: the one that defines a task's labels, and those that must agree with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hftools.data.cells import is_missing, value_key
from hftools.data.examples import Example, Labelled
from hftools.data.known import recognise
from hftools.data.label_columns import ANNOTATOR, SPLIT, find_columns_for, find_label_columns
from hftools.data.label_files import join_labels
from hftools.data.labels import harmless_label, match_label
from hftools.data.posts import post_table, table_posts
from hftools.data.reading import Reading
from hftools.data.schema import Task
from hftools.data.span_cells import read_spans
from hftools.data.suggested import filled_in, keys_chosen_by_a_model
from hftools.data.targets import TargetReader
from hftools.data.votes import merge_repeated_posts, merge_votes
from hftools.errors import UserError
from hftools.files.table import Table, as_text, file_error, is_blank, listed, shown, well_formed

# Where each annotator's cell goes, so that it is read as any label is.
_VOTE = "label"


class NoLabelsError(UserError):
    """The file has posts but no labels, as a shared task's test file does."""


def read_training(table: Table, requested_task: Task, reading: Reading) -> Labelled:
    """Read the file whose labels define the task."""
    reading = _for_task(reading, requested_task)
    table, text_column, rows = _open(table, reading, is_training=True)
    rows, reading = filled_in(table, rows, reading, is_training=True)
    flag = "--annotator_columns" if reading.annotator_columns else "labels" if reading.labels else "--label_column"
    chosen = [table.require(name, flag) for name in _declared_columns(reading)]
    chosen = chosen or find_label_columns(table, text_column, requested_task, reading)
    labelled = _read(table, rows, chosen, requested_task, reading, None)
    notes = [f"{table.path.name}: {len(rows):,} posts in {text_column!r}, labelled in {listed(chosen)}."]
    unnamed = not (reading.classes or reading.labels or reading.min_votes or labelled.mapped)
    if unnamed and (pair := _zero_and_one(labelled)):
        advice = f"If it is the other way round, pass --label_map {pair[0]}=harmful,{pair[1]}=harmless."
        notes.append(f"{table.path.name}: {pair[1]} is taken as harmful and {pair[0]} as harmless. {advice}")
    notes = [notes[0], *table.notes, *labelled.notes, *notes[1:]]
    return replace(labelled, notes=notes, suggested=keys_chosen_by_a_model(rows))


def read_held_out(table: Table, labels_table: Table | None, like: Labelled, reading: Reading) -> Labelled:
    """Read a file for the task of `like`: from the same columns if it has them, else from the likeliest."""
    reading = _for_task(reading, like.task)
    table, text_column, rows = _open(table, reading, is_training=False)
    rows, reading = filled_in(table, rows, reading, is_training=False)
    name, notes = table.path.name, list(table.notes)
    if labels_table:
        table, rows = labels_table, join_labels(table, rows, labels_table)
        notes += table.notes
    expected = _declared_columns(reading) or like.columns
    chosen = [found for column in expected for found in table.named([column])[:1]]
    if 0 < len(chosen) < len(expected) and not reading.annotator_columns:
        raise table.error(f"expected the label columns {listed(expected)}, but found only {listed(chosen)}.")
    if not chosen and not reading.labels and (labels_table or not reading.label_column):
        reading = replace(reading, annotator_columns=[])
        chosen = find_columns_for(table, like.task, like.labels(), reading)
    if not chosen or all(_is_unlabelled(table, row, column) for row in rows for column in chosen):
        where = f" in {listed(expected)}" if expected else ""
        message = f"found no labels{where}. Its columns are {listed(table.columns)}; --label_column picks among them."
        raise (UserError if labels_table else NoLabelsError)(f"{table.path}: {message}")
    labelled = _read(table, rows, chosen, like.task, reading, like)
    if like.task.exclusive and not labelled.task.exclusive:
        raise table.error(f"expected {like.task} targets, but those in {listed(chosen)} are {labelled.task}.")
    note = f"{name}: {len(rows):,} posts in {text_column!r}, labelled in {listed(chosen)}."
    return replace(labelled, notes=[note, *notes, *labelled.notes])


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
    return labelled.renamed({name: match_label(name, labels) or name for name in labelled.declared} | names)


def translated(labelled: Labelled, labels: Sequence[str]) -> Labelled:
    """Rename labels that can only mean the model's: harmless and harmful, or a tagger's one kind of span."""
    own, pairs = labelled.labels(), []
    if labelled.task.per_token:
        pairs = [(own[0], labels[0])] if len(own) == len(labels) == 1 else []
    elif labelled.task.exclusive and len(own) == len(labels) == 2:
        ours, theirs = harmless_label(own), harmless_label(labels)
        # Where the harmless labels already agree, another harmful one is more likely a slip than a synonym.
        if ours and theirs and not match_label(ours, labels):
            pairs = [(ours, theirs), (own[1 - own.index(ours)], labels[1 - labels.index(theirs)])]
    return _mapped(labelled, {old: new for old, new in pairs if not match_label(old, labels)})


def _for_task(reading: Reading, task: Task) -> Reading:
    if not task.per_token:
        return reading
    if reading.span_column:
        return replace(reading, label_column=[reading.span_column], labels={}, classes={})
    if reading.min_votes or reading.labels:
        raise UserError("--min_votes and `labels` rules give classes, but a tagger needs spans. Leave them out.")
    return reading


def _declared_columns(reading: Reading) -> list[str]:
    in_rules = dict.fromkeys(one.column for rule in reading.labels.values() for one in rule.conditions)
    return reading.annotator_columns or list(in_rules) or reading.label_column


def _open(table: Table, reading: Reading, is_training: bool) -> tuple[Table, str, list[Example]]:
    """Only a training file is divided by its split column, and only it must have the column of --split_by."""
    if not table.head:
        raise table.error("expected a header and posts, but found no rows.")
    table, text_column = post_table(table, reading.text_column)

    def column(name: str | None, flag: str, required: bool) -> str | None:
        return name and (table.require(name, flag) if required else next(iter(table.named([name])), None))

    def cell(cells: dict[str, Any], name: str | None) -> str:
        if not name:
            return ""
        value = cells.get(name)
        # Where a file has a word in each row, a post has a list of its words' cells.
        return well_formed(as_text(value[0] if isinstance(value, list) and value else value).strip())

    splits = is_training and reading.split_column != "none"
    split = column(reading.split_column or SPLIT, "--split_column", bool(reading.split_column)) if splits else None
    group = column(reading.split_by, "--split_by", is_training)
    rows = [
        Example(post.id, post.text, post.columns, post.row, cell(post.columns, split), cell(post.columns, group))
        for post in table_posts(table, text_column)
    ]
    if not any(row.text.strip() for row in rows):
        raise table.error(f"expected posts in {text_column!r}, but it is empty. Check --text_column.")
    return table, text_column, rows


def _read(
    table: Table, rows: list[Example], chosen: list[str], task: Task, reading: Reading, like: Labelled | None
) -> Labelled:
    labelled_rows = _with_labels(rows, chosen, reading)
    if not labelled_rows:
        raise table.error(f"no row has a label in {listed(chosen)}. Label some, or check --label_column.")
    cells, targets = chosen, labelled_rows
    if reading.annotator_columns:
        cells = [_VOTE]
        # The position tells posts apart until their votes are merged.
        targets = [
            row._replace(target={_VOTE: row.target.get(column)}, id=f"{position} {row.id}")
            for position, row in enumerate(labelled_rows)
            for column in chosen
        ]
        targets = _with_labels(targets, cells, reading)
    if task.per_token:
        labelled = read_spans(table, targets, cells[0])
    else:
        reading = replace(reading, classes=reading.classes or _classes_of(table, cells[0]))
        labelled = TargetReader(table, targets, cells, reading, like).read()
    if not labelled.examples:
        raise table.error("every post is marked -1 (not scored) or unknown. Pass a file with labels.")
    labelled = labelled.noting(len(rows) - len(labelled_rows), "left out rows with no label")
    labelled = _mapped(replace(labelled, columns=chosen), reading.label_map)
    if reading.annotator_columns:
        labelled = merge_votes(labelled, lambda vote: vote.id)
        labelled = replace(labelled, examples=[one._replace(id=one.id.partition(" ")[2]) for one in labelled.examples])
    labelled = merge_repeated_posts(labelled, reading.majority_vote, bool(table.named(ANNOTATOR)))
    return labelled.noting(sum(not example.text.strip() for example in labelled.examples), "kept empty posts")


def _with_labels(rows: list[Example], chosen: list[str], reading: Reading) -> list[Example]:
    """Without the rows that, by what the user declared, have no label."""
    blanks = reading.blank_labels in ("skip", "unknown") or bool(reading.annotator_columns)
    unknown = set(map(value_key, reading.unknown_values))
    if not (blanks or unknown):
        return rows

    def is_lacking(cell: Any) -> bool:
        return (blanks and is_missing(cell)) or (bool(unknown) and value_key(cell) in unknown)

    lacks = any if reading.blank_labels == "skip" and not reading.annotator_columns else all
    return [row for row in rows if not lacks(is_lacking(row.target.get(column)) for column in chosen)]


def _classes_of(table: Table, column: str) -> dict[str, str]:
    """The names that the file gives its class numbers, or that a known data set in this layout does."""
    if column in table.class_names:
        return {str(number): name for number, name in enumerate(table.class_names[column])}
    known = recognise(table)
    return known.reading.classes if known and match_label(column, known.reading.label_column) else {}


def _zero_and_one(labelled: Labelled) -> tuple[str, str] | None:
    """How the file spells its two classes, if nothing but their being 0 and 1 says which is harmful."""
    if labelled.task.per_token or not labelled.task.exclusive:
        return None
    names = labelled.declared or list(labelled.spellings())
    if names == [f"not_{labelled.columns[0]}", labelled.columns[0]]:
        return "0", "1"
    by_value = {value_key(name): name for name in sorted(names)}
    return (by_value["0"], by_value["1"]) if by_value.keys() == {"0", "1"} else None


def _mapped(labelled: Labelled, label_map: dict[str, str]) -> Labelled:
    if not label_map:
        return labelled
    names, used, keys = {}, [], list(label_map)
    for name in {*labelled.spellings(), *labelled.declared}:
        # A class that the file spells as a number may be mapped by that number.
        if key := match_label(name, keys) or match_label(labelled.numbers.get(name, name), keys):
            names[name] = label_map[key]
            used.append(key)
    changed = sum(any(name in names for name in labelled.names_in(example)) for example in labelled.examples)
    pairs = ", ".join(f"{old} as {new}" for old, new in sorted(names.items()))
    return replace(labelled.renamed(names), mapped=used).noting(changed, f"read {pairs}; posts changed")


def _is_unlabelled(table: Table, row: Example, column: str) -> bool:
    """Hub data sets hide their test labels behind -1."""
    cell = row.target.get(column)
    return is_blank(cell) or (cell == -1 and column in table.class_names)
