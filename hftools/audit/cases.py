"""The labelled posts that an audit runs on: a suite in HateCheck's layout, or the user's own file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hftools.audit.detector import choose_hateful
from hftools.audit.settings import AS_IN_TRAINING, AuditSettings
from hftools.augmentation.identities import mentioned_groups
from hftools.data.examples import Example, Labelled
from hftools.data.known import KNOWN, known_file
from hftools.data.labelled import conformed, read_training
from hftools.data.labels import match_label
from hftools.data.reading import Reading
from hftools.data.schema import Task
from hftools.data.tables import read_table
from hftools.files.options import TableOptions
from hftools.files.table import as_text, file_error, listed, well_formed

SUITE_COLUMNS = ["functionality", "test_case", "label_gold"]
GROUP_COLUMN = "target_ident"

_SUITE_OPTIONS = TableOptions(text_column="test_case")


@dataclass(frozen=True)
class Cases:
    """Posts, whether each is hateful, and the groups that it names. Only a suite has `functionalities`."""

    name: str
    texts: list[str]
    hateful: np.ndarray
    groups: list[list[str]]
    functionalities: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_suite(path: Path | None) -> Cases:
    """A file in HateCheck's layout, or else HateCheck."""
    name = path.name if path else KNOWN["hatecheck"].attribution
    table = read_table(path or known_file("hatecheck", "test"), _SUITE_OPTIONS)
    if len(table.named(SUITE_COLUMNS)) < len(SUITE_COLUMNS):
        raise table.error(
            f"expected a suite with the columns {listed(SUITE_COLUMNS)}, but found {listed(table.columns)}. "
            "Pass ordinary labelled posts as --file."
        )
    labelled = read_training(table, Task.SINGLE_LABEL, Reading("test_case", ["label_gold"]))
    labelled = conformed(labelled, ["hateful", "non-hateful"])
    groups, functionalities = _groups(labelled, _SUITE_OPTIONS, None), _cells(labelled, _SUITE_OPTIONS, "functionality")
    return _cases(name, labelled, ["hateful"], groups, functionalities=functionalities)


def read_own_file(path: Path, settings: AuditSettings, model_hateful_labels: list[str]) -> Cases:
    """The user's labelled posts, whose labels need not be the model's."""
    flags = {flag: value for flag in ("label_column", *AS_IN_TRAINING) if (value := getattr(settings, flag))}
    reading = Reading(settings.table.text_column).updated(flags)
    labelled = read_training(read_table(path, settings.table), Task.SINGLE_LABEL, reading)
    labels, request = labelled.labels(), settings.file_hateful_labels
    if not request and all(match_label(label, labels) for label in model_hateful_labels):
        request = ",".join(model_hateful_labels)
    hateful = choose_hateful(labels, request, "--file_hateful_labels")
    examples = labelled.examples
    judged = [one for one in examples if one.unknown.isdisjoint(hateful) or _is_hateful(labelled, one, hateful)]
    if not judged:
        raise file_error(path, f"no post is judged for {listed(hateful)}. Name others with --file_hateful_labels.")
    left_out = len(examples) - len(judged)
    labelled = replace(labelled, examples=judged).noting(left_out, "left out posts not known to be hateful or harmless")
    notes = [*labelled.notes, f"In {path.name}, hateful means: {', '.join(hateful) or 'no label'}."]
    return _cases(path.name, labelled, hateful, _groups(labelled, settings.table, settings.group_column), notes=notes)


def _is_hateful(labelled: Labelled, example: Example, hateful: list[str]) -> bool:
    return any(match_label(label, hateful) for label in labelled.names_in(example))


def _cases(name: str, labelled: Labelled, hateful: list[str], groups: list[list[str]], **extras: list[str]) -> Cases:
    gold = [_is_hateful(labelled, one, hateful) for one in labelled.examples]
    return Cases(name, [example.text for example in labelled.examples], np.array(gold), groups, **extras)


def _groups(labelled: Labelled, options: TableOptions, column: str | None) -> list[list[str]]:
    if column or read_table(labelled.path, options).named([GROUP_COLUMN]):
        return [[cell] if cell else [] for cell in _cells(labelled, options, column or GROUP_COLUMN)]
    return [[group.name for group in mentioned_groups(example.text)] for example in labelled.examples]


def _cells(labelled: Labelled, options: TableOptions, name: str) -> list[str]:
    """Another column's cell for each example."""
    table = read_table(labelled.path, options)
    column = table.require(name, "--group_column")
    cells = {number: well_formed(as_text(values.get(column)).strip()) for number, values in table.rows}
    return [cells[example.row] for example in labelled.examples]
