"""Which of a table's columns hold the labels."""

from collections.abc import Sequence
from typing import Any

from hftools.data.columns import ID, TAGS
from hftools.data.labels import match_label
from hftools.data.schema import Task
from hftools.files.table import Table, as_text, listed

MAIN_LABEL = ("task_1", "subtask_a", "label")
LABEL = (*MAIN_LABEL, "labels", "label_gold", "gold_label", "class", "category", "target", "task_2", "task_3")
JIGSAW = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
SPANS = ("spans", "span", "index_spans", "toxic_spans", "offsets", "entities", "annotations")

_WORDS_FOR_SCORES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def as_score(value: Any) -> float | None:
    """The number in a cell, where yes and true are 1 and a decimal comma is a point."""
    text = as_text(value).strip().lower()
    try:
        return float(_WORDS_FOR_SCORES.get(text, text.replace(",", ".")))
    except ValueError:
        return None


def find_label_columns(table: Table, text_column: str | None, wish: Task) -> list[str]:
    """The columns that hold a training file's classes: one, or a column of scores for each label."""
    others = [column for column in table.columns if column and column != text_column and column not in table.named(ID)]
    named = [column for column in table.named(LABEL) if column in others]
    jigsaw = table.named(JIGSAW)
    scores = [column for column in others if column not in named and _holds_scores(table, column)]
    if len(jigsaw) > 1 and (wish is Task.MULTI_LABEL or not named):
        return jigsaw if len(jigsaw) == len(JIGSAW) else list(dict.fromkeys(jigsaw + scores))
    if len(scores) > 1 and wish is Task.MULTI_LABEL and not named:
        return scores
    candidates = table.named(MAIN_LABEL)[:1] or named or [column for column in others if _holds_classes(table, column)]
    if len(candidates) == 1:
        return candidates
    hint = " For spans or tags, use the hate_spans recipe." if table.named(TAGS + SPANS) else ""
    raise table.error(
        f"cannot tell which column holds the labels. Pass --label_column with one of {listed(table.columns)}, "
        f"or with several, separated by commas, for a multi-label task.{hint}"
    )


def find_columns_for(table: Table, task: Task, labels: Sequence[str]) -> list[str]:
    """The columns that most likely hold labels which are already known. None, in an unlabelled file."""
    own = table.named(labels)
    named = table.named(LABEL)
    if task is Task.MULTI_LABEL:
        return own or [column for column in named if any(isinstance(cell, list) for cell in table.sample(column))][:1]
    if len(labels) == 2 and len(own) == 1 and _holds_scores(table, own[0]):
        return own

    def fits(column: str) -> bool:
        cells = table.class_names.get(column) or table.sample(column)
        return all(match_label(as_text(cell), labels) for cell in cells)

    return ([column for column in named if fits(column)] or named)[:1]


def find_span_columns(table: Table) -> list[str]:
    """The column of spans or tags. None, in an unlabelled file."""
    return table.named((*SPANS, *TAGS, "labels", "label"))[:1]


def _holds_scores(table: Table, column: str) -> bool:
    scores = [as_score(cell) for cell in table.sample(column)]
    return bool(scores) and all(score is not None and (0 <= score <= 1 or score == -1) for score in scores)


def _holds_classes(table: Table, column: str) -> bool:
    cells = [as_text(cell) for cell in table.sample(column)]
    repeats = 2 * len(set(cells)) <= len(cells) and not table.named(TAGS + SPANS)
    return column in table.class_names or _holds_scores(table, column) or (bool(cells) and repeats)
