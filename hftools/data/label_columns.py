"""Which of a table's columns hold the labels."""

import math
from collections.abc import Sequence
from typing import Any

from hftools.data.cells import as_score, cell_values
from hftools.data.columns import ID, TAGS
from hftools.data.known import KNOWN
from hftools.data.labels import match_label
from hftools.data.reading import Reading
from hftools.data.schema import UNKNOWN, Task
from hftools.files.table import Table, as_text, listed

MAIN_LABEL = ("task_1", "subtask_a", "label")
LABEL = (*MAIN_LABEL, "labels", "label_gold", "gold_label", "class", "category", "target", "task_2", "task_3")
SPLIT = "split"
ANNOTATOR = tuple(
    f"{name}{end}" for name in ("annotator", "rater", "worker", "coder", "labeler") for end in ("", "_id")
)
SPANS = ("spans", "span", "index_spans", "toxic_spans", "offsets", "entities", "annotations")


def familiar_label_columns() -> list[list[str]]:
    """The columns, one for each label, of known data sets whose files are recognised."""
    return [one.reading.label_column for one in KNOWN.values() if one.recognised_by and one.reading.label_column[1:]]


def find_label_columns(table: Table, text_column: str | None, requested_task: Task, reading: Reading) -> list[str]:
    """The columns that hold a training file's labels: one, or a column of scores for each label."""
    if requested_task.per_token:
        if not (found := _span_columns(table)):
            raise table.error(f"found no column of spans or tags. Pass --label_column: {listed(table.columns)}.")
        return found
    declared = filter(None, (reading.id_column, reading.split_by, reading.split_column))
    taken = {"", text_column, *table.named((*ID, *ANNOTATOR, SPLIT, *declared))}
    others = [column for column in table.columns if column not in taken]
    named = [column for column in table.named(LABEL) if column in others]
    scores = [column for column in others if column not in named and _holds_scores(table, column, reading)]
    several = not requested_task.exclusive
    for familiar in familiar_label_columns():
        found = table.named(familiar)
        if len(found) > 1 and (several or not named):
            return found if len(found) == len(familiar) else list(dict.fromkeys(found + scores))
    if len(scores) > 1 and several and not named:
        return scores
    candidates = table.named(MAIN_LABEL)[:1] or named
    candidates = candidates or [column for column in others if column in scores or _holds_classes(table, column)]
    if len(candidates) == 1:
        return candidates
    hint = " For spans or tags, use the hate_spans recipe." if table.named(TAGS + SPANS) else ""
    raise table.error(
        f"cannot tell which column holds the labels. Pass --label_column with one of {listed(table.columns)}, "
        f"or with several, separated by commas, for a multi-label task. A column for each annotator takes "
        f"--annotator_columns.{hint}"
    )


def find_columns_for(table: Table, task: Task, labels: Sequence[str], reading: Reading) -> list[str]:
    """The columns that most likely hold labels which are already known. None, in an unlabelled file."""
    if task.per_token:
        return _span_columns(table)
    own, named = table.named(labels), table.named(LABEL)

    def holds_some(cell: Any) -> bool:
        names = (as_text(value) for value in cell_values(cell))
        return isinstance(cell, list) or any(match_label(name, [*labels, *reading.label_map]) for name in names)

    def fits(column: str) -> bool:
        cells = table.class_names.get(column) or table.sample(column)
        return all(match_label(as_text(cell), labels) for cell in cells)

    if not task.exclusive:
        return own or [column for column in named if any(map(holds_some, table.sample(column)))][:1]
    if len(labels) == 2 and len(own) == 1 and _holds_scores(table, own[0], reading):
        return own
    return ([column for column in named if fits(column)] or named)[:1]


def _span_columns(table: Table) -> list[str]:
    return table.named((*SPANS, *TAGS, "labels", "label"))[:1]


def _holds_scores(table: Table, column: str, reading: Reading) -> bool:
    scores = [as_score(cell) for cell in table.sample(column) if cell not in reading.unknown_values]
    most = math.inf if reading.min_votes else 1
    return bool(scores) and all(score is not None and (0 <= score <= most or score == UNKNOWN) for score in scores)


def _holds_classes(table: Table, column: str) -> bool:
    cells = [as_text(cell) for cell in table.sample(column)]
    repeats = 2 * len(set(cells)) <= len(cells) and not table.named(TAGS + SPANS)
    return column in table.class_names or (bool(cells) and repeats)
