"""Where a run's data comes from: the user's files, known data sets, the Hub, or the bundled sample."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hftools.data.arguments import DataArguments
from hftools.data.known import KNOWN, REGISTRATION, known_file
from hftools.data.label_columns import JIGSAW
from hftools.data.labelled import NoLabelsError, Reading, parse_label_map, read_held_out, read_training
from hftools.data.schema import Task
from hftools.data.tables import read_table
from hftools.data.targets import Labelled
from hftools.errors import UserError
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.table import Row, Table, listed

SAMPLE = Path(__file__).with_name("sample.jsonl")

_SAMPLE_CREDIT = "The sample bundled with hftools: model-written and model-labelled"
_SAMPLE_COLUMNS = {Task.SINGLE_LABEL: ["task_1"], Task.MULTI_LABEL: list(JIGSAW), Task.TAGGING: ["spans"]}
_HUB_SPLITS = {"train": ("train",), "validation": ("validation", "valid", "val", "dev"), "test": ("test",)}
_HATECHECK_REFUSAL = (
    "HateCheck is for evaluation only: a model tuned on it can no longer be judged by it. Use hftools audit."
)


@dataclass(frozen=True)
class Source:
    """One data set, with a way to open each of its splits and, under `test_labels`, its file of labels."""

    name: str
    credit: str
    tables: dict[str, Callable[[], Table]]
    reading: Reading

    def read(self, wish: Task) -> dict[str, Labelled]:
        """The splits that have labels."""
        parts = {"train": read_training(self._tuning_table("train"), wish, self.reading)}
        if "validation" in self.tables:
            parts["validation"] = read_held_out(self._tuning_table("validation"), None, parts["train"], self.reading)
        if "test" in self.tables:
            labels = self.tables["test_labels"]() if "test_labels" in self.tables else None
            with suppress(NoLabelsError):
                parts["test"] = read_held_out(self.tables["test"](), labels, parts["train"], self.reading)
        return parts

    def _tuning_table(self, split: str) -> Table:
        table = self.tables[split]()
        if len(table.named(("functionality", "test_case", "label_gold"))) == 3:
            raise table.error(_HATECHECK_REFUSAL)
        return table


def find_sources(arguments: DataArguments, wish: Task) -> list[Source]:
    """The data sets that the flags name. The user's own validation and test files replace theirs."""
    names = list(dict.fromkeys(split_entries(arguments.dataset)))
    own_name = Path(arguments.train_file).name if arguments.train_file else None
    reading = partial(_reading, arguments, [*filter(None, [own_name]), *names])
    if not names and not own_name:
        chosen = reading("sample")
        chosen = replace(chosen, label_columns=chosen.label_columns or _SAMPLE_COLUMNS[wish])
        return [Source("sample", _SAMPLE_CREDIT, {"train": partial(read_table, SAMPLE)}, chosen)]
    sources = [_named_source(name, arguments.dataset_config, reading(name)) for name in names]
    if arguments.train_file and own_name:
        train = partial(read_table, arguments.train_file, TableOptions(reading(own_name).text_column))
        sources.insert(0, Source(own_name, f"The trainer's own file, {own_name}", {"train": train}, reading(own_name)))
    files = {
        "validation": arguments.validation_file,
        "test": arguments.test_file,
        "test_labels": arguments.test_labels_file,
    }
    for split, path in files.items():
        for source in sources:
            if path or (split == "test_labels" and arguments.test_file):
                source.tables.pop(split, None)
        if path:
            sources[0].tables[split] = partial(read_table, path, TableOptions(sources[0].reading.text_column))
    return sources


def split_entries(flag: str | None) -> list[str]:
    return [entry.strip() for entry in (flag or "").split(",") if entry.strip()]


def _reading(arguments: DataArguments, names: list[str], name: str) -> Reading:
    """The flags as they apply to one data set: entries that begin with `NAME:` are for that set alone."""

    def entries(flag: str | None) -> tuple[list[str], list[str]]:
        given = split_entries(flag)
        own = [entry.removeprefix(f"{name}:") for entry in given if entry.startswith(f"{name}:")]
        return own, [entry for entry in given if entry.partition(":")[0] not in names or ":" not in entry]

    own_text, any_text = entries(arguments.text_column)
    own_columns, any_columns = entries(arguments.label_column)
    own_map, any_map = map(parse_label_map, entries(arguments.label_map))
    return Reading(
        ",".join(own_text or any_text) or None, list(dict.fromkeys(own_columns or any_columns)), any_map | own_map
    )


def _named_source(name: str, config: str | None, reading: Reading) -> Source:
    key = name.lower()
    if key == "hatecheck":
        raise UserError(_HATECHECK_REFUSAL)
    if key in REGISTRATION:
        raise UserError(
            f"The {key} files are handed out on registration, at {REGISTRATION[key]}. "
            "Pass them as they are, with --train_file and --test_file."
        )
    if key not in KNOWN:
        return _hub_source(name, config, reading)
    known = KNOWN[key]
    tables: dict[str, Callable[[], Table]] = {split: partial(_known_table, key, split) for split in known.files}
    if "test_labels" in tables and tables["test"]().named(JIGSAW):
        del tables["test_labels"]  # This copy has the labels beside the posts.
    return Source(key, known.credit, tables, reading)


def _known_table(name: str, split: str) -> Table:
    table = read_table(known_file(name, split))
    if not KNOWN[name].classes or "label" not in table.columns:
        return table
    names = {str(number): label for number, label in enumerate(KNOWN[name].classes)}
    rows = (Row(number, row | {"label": names.get(str(row["label"]), row["label"])}) for number, row in table.rows)
    return Table(table.path, table.columns, rows)


def _hub_source(name: str, config: str | None, reading: Reading) -> Source:
    from datasets import load_dataset

    if Path(name).is_file():
        raise UserError(f"--dataset takes a name, and {name} is a file. Pass it as --train_file.")
    if "/" not in name and not Path(name).is_dir():
        raise UserError(
            f"Expected a Hub id (owner/name) or one of {', '.join([*KNOWN, *REGISTRATION])}, but got {name!r}."
        )
    try:
        loaded = load_dataset(name, config)
    except Exception as error:  # The library has no common base for network, access and format errors.
        raise UserError(f"Could not load the data set {name}: {error} Check --dataset and --dataset_config.") from None
    tables: dict[str, Callable[[], Table]] = {}
    for split, spellings in _HUB_SPLITS.items():
        if found := next((spelling for spelling in spellings if spelling in loaded), None):
            tables[split] = InMemory(f"{name}/{found}", loaded[found]).table
    if "train" not in tables:
        raise UserError(f"Expected a train split in {name}, but found {listed(loaded)}.")
    return Source(name, f"The data set {name}; its card gives the credit and terms", tables, reading)
