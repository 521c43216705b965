"""The flags that say which data to train on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from hftools.data.reading import split_entries
from hftools.errors import UserError

REPEATABLE = ("train_file", "where", "column_names")
# These describe a file's bytes, so they are not for known data sets.
FOR_OWN_FILES = ("column_names", "encoding")
_LISTS = ("label_column", "label_map", "annotator_columns", "unknown_values", "column_names", "where")
_NAMES = ("text_column", "id_column", "encoding", "split_column", "split_by", "blank_labels", "min_votes")


def _flag(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


def _gathered(help: str) -> Any:
    """Every use of the flag is kept. argparse would keep the last, without a word."""
    return field(default=None, metadata={"help": help, "action": "append"})


@dataclass
class DataArguments:
    train_file: list[str] | str | None = _gathered(
        "Labelled posts: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or CoNLL. Repeat it to join several files."
    )
    validation_file: str | None = _gathered("Posts that choose the checkpoint. Default: split off the training data.")
    test_file: str | None = _gathered("Posts to score at the end. Without labels, a submission is written for them.")
    test_labels_file: str | None = _gathered("The labels of --test_file by id, when they come in a separate file.")
    dataset: str | None = _gathered("A known data set, a Hub id or a YAML description. Commas part those of a mix.")
    dataset_config: str | None = _flag(None, "The configuration of a Hub data set.")
    text_column: str | None = _flag(None, "The column that holds the posts, if it cannot be inferred.")
    label_column: str | None = _flag(None, "The label column. Several, separated by commas, make a multi-label task.")
    label_map: str | None = _flag(
        None, "Rename or merge labels: HOF=hate,NOT=nothate. NAME:HOF=hate applies to one data set of a mix."
    )
    validation_size: float = _flag(0.15, "The share of the training data held out when no validation data is given.")
    test_size: float = _flag(0.2, "The share of the data held out when no labelled test data is given; or 0.")
    split_seed: int = _flag(42, "The seed of the splits, which --seed does not change.")
    max_train_samples: int | None = _flag(None, "Train on a stratified sample of at most this many posts.")
    id_column: str | None = _flag(None, "The column that holds the ids, if it cannot be inferred.")
    column_names: list[str] | str | None = _gathered("Names for files with no header: a,b. FILE:a,b is for one file.")
    encoding: str | None = _flag(None, "The encoding of files that are not UTF-8, such as cp1252.")
    where: list[str] | str | None = _gathered("Keep only the rows with COLUMN=VALUE. It may be repeated.")
    split_column: str | None = _flag(None, "The column that says train, dev or test. Default: split; none ignores it.")
    split_by: str | None = _flag(None, "Keep the posts that share this column, such as a thread, in one split or fold.")
    blank_labels: str | None = _flag(None, "What a blank label means: skip (the row), unknown or negative.")
    unknown_values: str | None = _flag(None, "Values that stand for no label or no vote, such as NL,unsure.")
    min_votes: str | None = _flag(None, "The label columns count votes, and a label takes this many.")
    annotator_columns: str | None = _flag(None, "Columns with one annotator's vote each. The majority is the label.")
    majority_vote: bool | None = _flag(None, "Whether rows with the same text are votes. Default: if they look so.")
    abusive_only: bool = _flag(False, "Leave out the harmless posts, and learn only to tell the kinds of abuse apart.")
    all_posts_new: bool = _flag(False, "--model is a run with no record of its posts, and saw none of these.")

    def __post_init__(self) -> None:
        for name in ("validation_size", "test_size"):
            if not (0 < getattr(self, name) < 1 or (name == "test_size" and self.test_size == 0)):
                raise UserError(f"--{name} is a share between 0 and 1, such as 0.2, but got {getattr(self, name)}.")
        if self.max_train_samples is not None and self.max_train_samples < 2:
            raise UserError(f"--max_train_samples must be at least 2, but got {self.max_train_samples}.")
        if self.test_labels_file and not self.test_file:
            raise UserError("--test_labels_file holds the labels of --test_file. Pass that too.")
        if (self.validation_file or self.test_file) and self.is_sample:
            raise UserError("There is validation or test data but nothing to train on. Pass --train_file or --dataset.")
        for name in FOR_OWN_FILES:
            if getattr(self, name) and not (self.train_file or self.validation_file or self.test_file):
                raise UserError(f"--{name} is for your own files, and none is given. Leave it out.")

    @property
    def is_sample(self) -> bool:
        return not (self.train_file or self.dataset)

    def repeated(self, flag: str) -> list[Any]:
        value = getattr(self, flag)
        return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]

    def settings_for(self, name: str | None, names: Collection[str]) -> dict[str, Any]:
        """The flags' entries that begin with `NAME:` or, for no name, those that begin with none of `names`."""
        settings: dict[str, Any] = {}
        for flag in (*_LISTS, *_NAMES):
            entries = []
            for value in map(str, self.repeated(flag)):
                scope = None
                for entry in [value] if flag == "where" else split_entries(value):
                    prefix, colon, rest = entry.partition(":")
                    if colon and prefix in names:
                        scope, entry = prefix, rest
                    elif flag != "column_names":  # There, one file's name goes before all its columns.
                        scope = None
                    entries += [entry] if scope == name else []
            if entries:
                settings[flag] = entries if flag in _LISTS else ",".join(entries)
        if name is None and self.majority_vote is not None:
            settings["majority_vote"] = self.majority_vote
        return settings
