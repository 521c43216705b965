"""The one task and set of labels that a run's data sets have in common."""

from collections import Counter

from hftools.data.labelled import conformed
from hftools.data.labels import match_label
from hftools.data.schema import Task
from hftools.data.sources import Source
from hftools.data.targets import Labelled
from hftools.errors import UserError
from hftools.files.table import file_error, listed

MAX_LABELS = 100

_HASOC_LABELS = ("HOF", "NOT")


def mix_labels(sources: list[Source], trains: list[Labelled]) -> tuple[Task, list[str]]:
    """The task and labels of the set that has the most labels, which must include those of every other."""
    own_labels = [train.labels() for train in trains]
    labels = max(own_labels, key=len)
    widest = trains[own_labels.index(labels)]
    _check_count(widest, labels)
    if widest.task is Task.SINGLE_LABEL:
        _check_strays(widest, labels)
    agree = all(match_label(name, labels) for names in own_labels for name in names)
    if not agree or any(train.task is not widest.task for train in trains):
        found = "; ".join(
            f"{source.name} is {train.task} with {listed(names)}"
            for source, train, names in zip(sources, trains, own_labels, strict=True)
        )
        raise UserError(
            f"The data sets of a mix need the same labels, but {found}. "
            "Rename them with --label_map NAME:OLD=NEW, or choose a column with --label_column NAME:COLUMN."
        )
    return widest.task, labels


def unused_mappings(sources: list[Source], parts: list[dict[str, Labelled]]) -> list[str]:
    """A note on entries of --label_map that changed nothing, which may be misspelt."""
    given = dict.fromkeys(old for source in sources for old in source.reading.label_map)
    used = [old for part in parts for labelled in part.values() for old in labelled.mapped]
    unused = [old for old in given if not match_label(old, used)]
    return [f"--label_map names labels that no post has: {listed(unused)}."] if unused else []


def _check_count(train: Labelled, labels: list[str]) -> None:
    where = f"in {listed(train.columns)}"
    if not labels:
        raise file_error(train.path, f"no post has a label or span {where}, so there is nothing to learn.")
    if train.task is Task.SINGLE_LABEL and len(labels) == 1:
        message = f"expected at least two labels {where}, but every row has {labels[0]!r}. Add posts of another class."
        raise file_error(train.path, message)
    if len(labels) > MAX_LABELS:
        message = f"expected at most {MAX_LABELS} labels {where}, but found {len(labels):,}. Check --label_column."
        raise file_error(train.path, message)


def _check_strays(train: Labelled, labels: list[str]) -> None:
    """Refuse what is more likely a slip than a class: a third label beside HASOC's two, or that of a single row."""
    if len(labels) > 2 and all(match_label(name, labels) for name in _HASOC_LABELS):
        conformed(train, _HASOC_LABELS)
    examples = conformed(train, labels).examples
    sizes = Counter(example.target for example in examples)
    if lone := next((example for example in examples if sizes[example.target] == 1), None):
        message = (
            f"no other row has the label {lone.target!r}, so it cannot be both learnt and tested. The labels are "
            f"{listed(labels)}. Correct it, add rows like it, or merge it into another with --label_map."
        )
        raise file_error(train.path, message, lone.row)
