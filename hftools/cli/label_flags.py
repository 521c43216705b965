"""The flags that say where a file's labels are, for the commands that score a model on one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hftools.cli.table_flags import add_table_flags, table_options

AS_IN_TRAINING = ("blank_labels", "unknown_values", "min_votes", "annotator_columns", "majority_vote")


def add_labelled_file_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--labels_file", type=Path, help="labels by id, when FILE has none")
    parser.add_argument("--label_map", help='the file\'s labels as the model names them: "HOF=hate,NOT=nothate"')
    parser.add_argument("--label_column", help="comma-separated for a multi-label model")
    for flag in AS_IN_TRAINING:
        parser.add_argument(f"--{flag}", help="as in training")
    add_table_flags(parser)


def reading_of(arguments: Namespace) -> dict[str, Any]:
    """As `load_labelled` takes it."""
    flags = ("labels_file", "label_map", "label_column", *AS_IN_TRAINING)
    return {"options": table_options(arguments), **{flag: getattr(arguments, flag) for flag in flags}}
