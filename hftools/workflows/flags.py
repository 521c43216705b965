"""A training command's flags, from the command line and YAML files."""

import json
from argparse import SUPPRESS, RawDescriptionHelpFormatter
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser

from hftools.augmentation.copies import Augmentation
from hftools.data.arguments import REPEATABLE, DataArguments
from hftools.errors import UserError
from hftools.evaluation.operating_points import parse_operating_point
from hftools.models.arguments import ModelArguments
from hftools.tokenization.normalizer import Cleaning
from hftools.training.arguments import HateTrainingArguments

Flags = dict[str, Any]


@dataclass
class RunArguments:
    overwrite_output_dir: bool = field(default=False, metadata={"help": "Replace the run that --output_dir holds."})
    operating_point: str | None = field(
        default=None,
        metadata={"help": "A threshold for 'precision 0.95', 'recall 90%%', '1%% false positives'; or none."},
    )
    seeds: int = field(default=1, metadata={"help": "Train this many times, counting up from --seed."})
    folds: int | None = field(default=None, metadata={"help": "Cross-validate, with this many folds."})
    refit: bool = field(
        default=False, metadata={"help": "Then train again, on the validation posts too, and keep that model."}
    )
    trials: int | None = field(
        default=None, metadata={"help": "First search for the best settings, in this many trials."}
    )
    task1_model: str | None = field(
        default=None, metadata={"help": "A classifier that decides which posts the submission calls harmless."}
    )
    tagger_dataset: str | None = field(
        default=None, metadata={"help": "Also train a tagger on this data, into spans/, for flagged posts; or none."}
    )
    tagger_model: str | None = field(default=None, metadata={"help": "What that tagger starts from. Default: --model."})

    def __post_init__(self) -> None:
        self.tagger_dataset = None if self.tagger_dataset == "none" else self.tagger_dataset
        self.operating_point = None if self.operating_point == "none" else self.operating_point
        if self.operating_point:
            parse_operating_point(self.operating_point)
        if self.seeds < 1:
            raise UserError(f"--seeds is how many times to train, so it must be at least 1, but is {self.seeds}.")
        if self.trials is not None and self.trials < 2:
            raise UserError(f"--trials must be at least 2, since the first has the defaults, but is {self.trials}.")
        if self.refit and self.folds:
            raise UserError("--refit and --folds are two ways to learn from all the posts. Leave one out.")


GROUPS = [DataArguments, ModelArguments, RunArguments, Cleaning, Augmentation, HateTrainingArguments]


class Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The stock parser would print the usage of some 150 flags above the message."""
        raise UserError(f"{message}. --help lists the flags.")


def parse_flags(argv: list[str], description: str | None, choices: Flags, more: list[type]) -> Flags:
    """The flags that were given, and no others. Those on the command line win over a YAML file's."""
    parser = Parser(
        [*more, *GROUPS],
        description=description,
        usage="%(prog)s [FLAGS.yaml] [--FLAG VALUE ...]",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--config", action="append", help="A YAML file of flags. It may also be the first argument.")
    for action in parser._actions:
        # Defaults depend on the model, the data and the machine, so they are filled in later.
        action.default = SUPPRESS
        if action.option_strings[0].startswith("--no_"):
            action.help = f"Turn off --{action.dest}."
    parser.epilog = "This recipe's defaults: " + " ".join(f"--{name} {value}" for name, value in choices.items())
    if argv and argv[0].endswith((".yaml", ".yml")):
        argv = ["--config", *argv]
    given = vars(parser.parse_args(argv))
    from_files = [word for path in given.pop("config", []) for word in read_yaml(Path(path))]
    return {name: _gathered(name, value) for name, value in (vars(parser.parse_args(from_files)) | given).items()}


def _gathered(name: str, value: Any) -> Any:
    """A data flag that was given once as its value, and one that was repeated as a list."""
    if name not in DataArguments.__dataclass_fields__ or not isinstance(value, list):
        return value
    if len(value) == 1 or name == "dataset":
        return ",".join(value)
    if name not in REPEATABLE:
        raise UserError(f"Expected one --{name}, but got {len(value)}. Join them in one file, or in a YAML --dataset.")
    return value


def read_yaml(path: Path) -> list[str]:
    """The file as command-line words, so that one parser checks both."""
    try:
        flags = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(flags, dict):
        raise UserError(f"Expected lines such as `learning_rate: 1e-4` in {path}, but found a {type(flags).__name__}.")
    return as_words(flags)


def as_words(flags: Flags) -> list[str]:
    words = []
    for name, value in flags.items():
        if name in ("label_map", "where", "model_settings") and isinstance(value, dict):
            value = [f"{key}={one}" for key, one in value.items()]
        # Paths and conditions may hold commas, so a list of them repeats the flag.
        repeats = name in ("train_file", "where") and isinstance(value, list | tuple)
        words += [f"--{name}={as_word(name, one)}" for one in (value if repeats else [value]) if one is not None]
    return words


def as_word(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if value is False and name.endswith("_strategy"):
        return "no"  # YAML reads a bare `no` as false.
    return json.dumps(value) if isinstance(value, dict) else str(value)


def group[Group](kind: type[Group], flags: Flags) -> Group:
    """The dataclass of one group of flags."""
    names = {member.name for member in fields(kind)}  # type: ignore[arg-type]
    try:
        return kind(**{name: value for name, value in flags.items() if name in names})
    except ValueError as error:
        raise UserError(str(error)) from None
