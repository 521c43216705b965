"""The last step of reading: examples get numbered targets, and splits become `Dataset`s."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset, DatasetDict

from hftools.data.descriptions import Description
from hftools.data.duplicates import duplicate_key
from hftools.data.examples import Labelled
from hftools.data.partition import Partition
from hftools.data.schema import UNKNOWN, Task
from hftools.data.splits import SPLIT_NAMES, Item
from hftools.errors import UserError


def to_items(labelled: Labelled, labels: Sequence[str], source: int = 0, prefix: str = "") -> list[Item]:
    items = []
    for example in labelled.examples:
        target = labelled.task.to_target(example.target, labels)
        if example.unknown:
            target = [
                one or (UNKNOWN if name in example.unknown else 0) for name, one in zip(labels, target, strict=True)
            ]
        items.append(
            Item(prefix + example.id, example.text, target, duplicate_key(example.text), source, example.group)
        )
    return items


def to_datasets(partition: Partition, sources: Sequence[Description]) -> DatasetDict:
    items, task = partition.items, partition.task
    grouped = any(item.group for own in items.values() for item in own)
    for split in SPLIT_NAMES:
        if not items[split]:
            need = "posts in several groups (--split_by)" if grouped else "a few distinct posts"
            need += " that --model has not learnt from" if partition.history.learnt else ""
            need += ", besides those that a model suggested" if partition.history.suggested else ""
            raise UserError(
                f"No posts are left for the {split} split. Each label needs {need}, "
                "and the training file must differ from the validation and test files."
            )
    require_every_label([item.target for item in items["train"]], task, partition.labels)
    names = [source.name for source in sources] or [""]
    return DatasetDict({split: to_dataset(items[split], task, names, grouped) for split in SPLIT_NAMES})


def require_every_label(targets: Sequence[Any], task: Task, labels: Sequence[str]) -> None:
    """A label that no training post teaches would be predicted by an untrained output."""
    for index, label in enumerate(() if task.per_token else labels):
        if task.exclusive and index not in targets:
            raise UserError(f"No training post with the label {label!r} is left after splitting. Add more of them.")
        if not task.exclusive and all(target[index] == UNKNOWN for target in targets):
            raise UserError(
                f"The label {label!r} is unknown for every post that is left to train on, so it cannot be learnt. "
                "Label posts that are not in the validation or test data, or leave out its column or data set."
            )


def to_dataset(items: list[Item], task: Task, source_names: list[str], grouped: bool = False) -> Dataset:
    columns = {
        "id": pa.array([item.id for item in items], pa.string()),
        "text": pa.array([item.text for item in items], pa.string()),
        task.column: pa.array([item.target for item in items], task.arrow_type()),
        "source": pa.array([source_names[item.source] for item in items], pa.string()),
    }
    if grouped:
        columns["group"] = pa.array([item.group for item in items], pa.string())
    return Dataset(pa.table(columns))
