"""The flags that say which data to train on."""

from dataclasses import dataclass, field
from typing import Any

from hftools.errors import UserError


def _flag(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class DataArguments:
    train_file: str | None = _flag(None, "Labelled posts: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or CoNLL.")
    validation_file: str | None = _flag(None, "Posts that choose the checkpoint. Default: split off the training data.")
    test_file: str | None = _flag(None, "Posts to score at the end. Without labels, a submission is written for them.")
    test_labels_file: str | None = _flag(None, "The labels of --test_file by id, when they come in a separate file.")
    dataset: str | None = _flag(None, "A known data set or a Hub id. Several, separated by commas, are mixed.")
    dataset_config: str | None = _flag(None, "The configuration of a Hub data set.")
    text_column: str | None = _flag(None, "The column that holds the posts, if it cannot be inferred.")
    label_column: str | None = _flag(None, "The label column. Several, separated by commas, make a multi-label task.")
    label_map: str | None = _flag(
        None, "Rename or merge labels: HOF=hate,NOT=nothate. NAME:HOF=hate applies to one data set of a mix."
    )
    validation_size: float = _flag(0.15, "The share of the training data held out when no validation data is given.")
    test_size: float = _flag(0.2, "The share of the data held out when no labelled test data is given.")
    split_seed: int = _flag(42, "The seed of the splits, which --seed does not change.")
    max_train_samples: int | None = _flag(None, "Train on a stratified sample of at most this many posts.")

    def __post_init__(self) -> None:
        for name in ("validation_size", "test_size"):
            if not 0 < getattr(self, name) < 1:
                raise UserError(f"--{name} is a share between 0 and 1, such as 0.2, but got {getattr(self, name)}.")
        if self.max_train_samples is not None and self.max_train_samples < 2:
            raise UserError(f"--max_train_samples must be at least 2, but got {self.max_train_samples}.")
        if self.test_labels_file and not self.test_file:
            raise UserError("--test_labels_file holds the labels of --test_file. Pass that too.")
        if (self.validation_file or self.test_file) and not (self.train_file or self.dataset):
            raise UserError("There is validation or test data but nothing to train on. Pass --train_file or --dataset.")
