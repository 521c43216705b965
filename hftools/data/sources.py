"""Where a run's data comes from: the user's files, described data sets, the Hub, or the bundled sample."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hftools.data.arguments import FOR_OWN_FILES, DataArguments
from hftools.data.converters import CONVERTERS
from hftools.data.descriptions import Description, File, read_description
from hftools.data.known import KNOWN, locate
from hftools.data.reading import Reading, as_string, split_entries
from hftools.data.splits import SPLIT_NAMES
from hftools.data.tables import read_table
from hftools.errors import UserError
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.selection import keep_rows
from hftools.files.table import Row, Table, listed

SAMPLE = Path(__file__).with_name("sample.jsonl")

_SAMPLE_CREDIT = "The sample bundled with hftools: model-written and model-labelled"
_MAX_NESTING = 5


@dataclass(frozen=True)
class Part:
    """One table of a data set. `open_labels` gives the file of its labels, if they come apart."""

    split: str
    open: Callable[[TableOptions], Table]
    reading: Reading
    open_labels: Callable[[], Table] | None = None
    is_own_file: bool = False


@dataclass(frozen=True)
class Source:
    description: Description
    parts: list[Part]

    @property
    def name(self) -> str:
        return self.description.name


def find_sources(arguments: DataArguments) -> tuple[str, list[Source]]:
    """The data's name, and its sets with the user's files first. The user's held-out files replace the sets' own."""
    datasets = list(dict.fromkeys(split_entries(arguments.dataset)))
    mixes = [_describe(name, Path()) for name in datasets]
    described = [one for mix in mixes for one in _members(mix, 0)]
    paths = {flag: arguments.repeated(f"{flag}_file") for flag in ("train", "validation", "test", "test_labels")}
    names = ["sample"] if arguments.is_sample else []
    files = {flag: {_unique(Path(path).name, names): path for path in given} for flag, given in paths.items()}
    described = [replace(one, name=_unique(one.name, names)) for one in described]

    def reading(name: str, base: Reading | None = None, inherited: Mapping[str, Any] | None = None) -> Reading:
        general = arguments.settings_for(None, names)
        if base:
            general = {flag: value for flag, value in general.items() if flag not in FOR_OWN_FILES}
        return (
            (base or Reading()).updated(general).updated(inherited or {}).updated(arguments.settings_for(name, names))
        )

    def own_source(name: str, parts: list[Part]) -> Source:
        return Source(Description(name, credit=f"The trainer's own file, {name}"), parts)

    sources = [
        own_source(name, [Part("train", partial(read_table, path), reading(name), is_own_file=True)])
        for name, path in files["train"].items()
    ]
    title = " + ".join([*files["train"], *(mix.name for mix in mixes)]) or "sample"
    for description in described:
        parts = _parts(description, arguments.dataset_config)
        kept = (part for part in parts if part.split == "train" or not files[part.split])
        sources.append(
            Source(description, [replace(one, reading=reading(description.name, one.reading)) for one in kept])
        )
    if arguments.is_sample:
        sample = Part("train", partial(read_table, SAMPLE), reading("sample"))
        sources.append(Source(Description("sample", credit=_SAMPLE_CREDIT), [sample]))

    first, is_mix = arguments.settings_for(sources[0].name, names), len(sources) > 1
    inherited = {flag: one for flag, one in first.items() if flag in ("text_column", "label_column", "label_map")}
    for split in ("validation", "test"):
        for name, path in files[split].items():
            part = Part(split, partial(read_table, path), reading(name, None, inherited), is_own_file=True)
            for labels_name, labels_path in files["test_labels"].items() if split == "test" else ():
                options = Reading(encoding=part.reading.encoding).updated(arguments.settings_for(labels_name, names))
                part = replace(part, open_labels=partial(read_table, labels_path, options.options))
            if is_mix:
                sources.append(own_source(name, [part]))
            else:
                sources[0].parts.append(part)
    return title, sources


def _unique(name: str, names: list[str]) -> str:
    """The name, numbered if it is taken, and now among `names`."""
    numbered = (name if number == 1 else f"{name}#{number}" for number in range(1, len(names) + 2))
    names.append(next(candidate for candidate in numbered if candidate not in names))
    return names[-1]


def _describe(name: str, folder: Path) -> Description:
    """A Hub data set has no `files`, and its id or folder as `url`."""
    path = folder / Path(name).expanduser()
    if name.endswith((".yaml", ".yml")):
        return read_description(path)
    if name.lower() in KNOWN:
        return KNOWN[name.lower()]
    if path.is_file():
        raise UserError(f"--dataset takes a name or a YAML description, and {name} is a file. Pass it as --train_file.")
    if "/" not in name and not path.is_dir():
        raise UserError(f"Expected a Hub id (owner/name), a YAML file or one of {', '.join(KNOWN)}, but got {name!r}.")
    name, url = (path.resolve().name, str(path)) if path.is_dir() else (name, name)
    return Description(name, url=url, credit=f"The data set {name}; its card gives the credit and terms")


def _members(mix: Description, depth: int) -> Iterator[Description]:
    """The data sets of a mix, each with the keys of its entry on top. A data set is a mix of itself."""
    if depth > _MAX_NESTING:
        raise UserError(f"the mix {mix.name} includes itself. Remove it from its `sources`.")
    if not mix.sources:
        yield mix
    for number, entry in enumerate(mix.sources, 1):
        settings = {key: value for key, value in entry.items() if key != "dataset"}
        try:
            if not entry.keys() & {"dataset", "files"}:
                raise UserError(f"expected `dataset` or `files`, but found {listed(entry)}.")
            base = Description(f"{mix.name}-{number}", credit=mix.credit, terms=mix.terms)
            base = _describe(as_string(entry["dataset"]), mix.folder or Path()) if "dataset" in entry else base
            if base.sources and settings:
                raise UserError(f"{base.name} is a mix, so {listed(settings)} must be set on its own sources.")
            member = base.updated(settings, mix.folder)
        except UserError as error:
            raise UserError(f"{mix.name}, source {number}: {error}") from None
        yield from _members(member, depth + 1)


def _parts(description: Description, dataset_config: str | None) -> list[Part]:
    def open_file(file: File, options: TableOptions) -> Table:
        return read_table(locate(description, file), options)

    if description.not_for_training:
        raise UserError(description.not_for_training)
    if not description.files:
        if not description.url:
            raise UserError(description.how_to_get)
        return _hub_parts(description, description.dataset_config or dataset_config)
    if "train" not in description.files:
        raise UserError(
            f"Expected `train` among the files of {description.name}, but found {listed(description.files)}."
        )
    if description.converter:
        return [Part("train", partial(_converted, description), description.reading)]
    parts = []
    for split in SPLIT_NAMES:
        for number, file in enumerate(description.files.get(split, [])):
            part = Part(split, partial(open_file, file), description.reading.updated(file.settings))
            if split == "test" and "test_labels" in description.files:
                labels = description.files["test_labels"][number]
                options = Reading(encoding=part.reading.encoding).updated(labels.settings).options
                part = replace(part, open_labels=partial(open_file, labels, options))
            parts.append(part)
    return parts


def _converted(description: Description, options: TableOptions) -> Table:
    paths = [locate(description, file) for files in description.files.values() for file in files]
    try:
        rows, counts = CONVERTERS[description.converter](*paths)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"Expected {listed(map(str, paths))} to be the files of {description.converter} as published, in the "
            f"order of its description, but reading them failed ({error!r}). Get them again."
        ) from None
    notes = [f"{paths[0].name}: {what}: {count:,}." for what, count in counts.items() if count]
    return keep_rows(Table(paths[0], [], map(Row._make, enumerate(rows, 1)), options=options, notes=notes))


def _hub_parts(description: Description, config: str | None) -> list[Part]:
    from datasets import load_dataset

    name = description.url
    try:
        loaded = load_dataset(name, config)
    except Exception as error:  # The library has no common base for network, access and format errors.
        raise UserError(f"Could not load the data set {name}: {error} Check --dataset and --dataset_config.") from None
    if "train" not in loaded:
        raise UserError(f"Expected a train split in {name}, but found {listed(loaded)}.")
    parts = []
    for split, spellings in SPLIT_NAMES.items():
        if found := next((spelling for spelling in spellings if spelling in loaded), None):
            parts.append(
                Part(split, partial(read_table, InMemory(f"{name}/{found}", loaded[found])), description.reading)
            )
    return parts
