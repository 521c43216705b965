"""The file that `hftools suggest` writes, and how it is read once some of its rows are labelled.

Its rows end in `split`, the label columns and `suggested_by`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hftools.data.cells import is_missing
from hftools.data.duplicates import duplicate_key
from hftools.data.examples import Example
from hftools.data.label_columns import SPLIT
from hftools.data.reading import Reading
from hftools.data.schema import Task
from hftools.data.tables import SUGGESTED_BY
from hftools.files.table import Table, as_text

BY_MODEL, BY_CHANCE = "model", "chance"


def label_columns_for(task: Task, labels: Sequence[str]) -> list[str]:
    return ["label"] if task.exclusive else list(labels)


def blank_cells(columns: Sequence[str], split: str) -> dict[str, Any]:
    """What follows the input's own cells. Only posts drawn by chance are validated or tested on."""
    return {SPLIT: split, **dict.fromkeys(columns, ""), SUGGESTED_BY: BY_MODEL if split == "train" else BY_CHANCE}


def filled_in(table: Table, rows: list[Example], reading: Reading, is_training: bool) -> tuple[list[Example], Reading]:
    """The rows of such a file that may be used, and where their labels are. Any other file is left as it is."""
    if SUGGESTED_BY not in table.columns:
        return rows, reading

    def have_labels(row: Example, columns: Sequence[str]) -> bool:
        return not all(is_missing(row.target.get(column)) for column in columns)

    def note(count: int, what: str) -> None:
        if count:
            table.notes.append(f"{table.path.name}: {what}: {count:,}.")

    # --label_column may be meant for another file of the same command.
    declared = table.named(reading.annotator_columns or reading.label_column)
    columns = declared if any(have_labels(row, declared) for row in rows) else _own_label_columns(table)
    if columns and columns != declared:
        reading = replace(reading, label_column=columns, annotator_columns=[], labels={}, classes={})
    kept = [row for row in rows if have_labels(row, columns)] if columns else rows
    if not kept:
        raise table.error(f"none of these suggested posts has a label yet. Fill in {', '.join(columns)} for some.")
    note(len(rows) - len(kept), "left out suggested posts that have no label yet")
    biased = sum(map(_is_models_choice, kept))
    if is_training:
        note(biased, "posts that a model suggested, which are only trained on")
        return [row._replace(split="train") if row.split and _is_models_choice(row) else row for row in kept], reading
    if biased == len(kept):
        raise table.error(
            "a model chose all of these posts, so scores and thresholds from them would not hold on others. Use posts "
            f"drawn at random, as by `hftools suggest --random_share`, or delete the column {SUGGESTED_BY} to go on."
        )
    note(biased, "left out posts that a model suggested, which are a biased sample")
    return [row for row in kept if not _is_models_choice(row)], reading


def keys_chosen_by_a_model(rows: list[Example]) -> frozenset[str]:
    return frozenset(duplicate_key(row.text) for row in rows if _is_models_choice(row))


def _is_models_choice(row: Example) -> bool:
    return SUGGESTED_BY in row.target and as_text(row.target[SUGGESTED_BY]).strip().lower() == BY_MODEL


def _own_label_columns(table: Table) -> list[str]:
    columns = table.columns
    between = columns[columns.index(SPLIT) + 1 : columns.index(SUGGESTED_BY)] if SPLIT in columns else []
    return ["label"] if "label" in (between or columns) else between
