"""A data set or a mix as YAML: where its files are, whom to credit, and how they are read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from hftools.data.converters import CONVERTERS
from hftools.data.reading import PARSERS, Reading, as_count, as_mapping, as_string, as_strings, parse_settings
from hftools.errors import UserError
from hftools.files.table import listed, shown

MAX_WEIGHT = 20


@dataclass(frozen=True)
class File:
    """`remote` is its name at the description's `url`. `settings` are those that differ for this file."""

    path: str
    remote: str = ""
    sha256: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Description:
    """docs/datasets.md explains each key. Files are in `folder`, or else in that of the known set `known_as`."""

    name: str
    folder: Path | None = None
    known_as: str = ""
    credit: str = ""
    terms: str = ""
    url: str = ""
    how_to_get: str = ""
    files: dict[str, list[File]] = field(default_factory=dict)
    converter: str = ""
    reading: Reading = field(default_factory=Reading)
    recognised_by: list[str] = field(default_factory=list)
    complete_labels: list[str] = field(default_factory=list)
    not_for_training: str = ""
    dataset_config: str | None = None
    cap: int | None = None
    held_out_cap: int | None = None
    weight: float = 1.0
    # The entries of a mix, as they were written.
    sources: list[Mapping[str, Any]] = field(default_factory=list)

    @property
    def attribution(self) -> str:
        return f"{self.credit}, {self.terms}" if self.terms else self.credit

    def updated(self, settings: Mapping[str, Any], folder: Path | None) -> Description:
        """With these keys on top. Files that they name are in `folder`."""
        own = parse_settings(settings, _PARSERS | PARSERS)
        own = {key: value for key, value in own.items() if key not in PARSERS}
        reading = self.reading.updated({key: value for key, value in settings.items() if key in PARSERS})
        place: dict[str, Any] = {"folder": folder, "url": ""} if "files" in own else {}
        return replace(self, reading=reading, **place | own)


def read_description(path: Path, is_known: bool = False) -> Description:
    try:
        # This loader keeps every value a string, where others read yes, no and 007 as something else.
        settings = as_mapping(yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        blank = Description(path.stem, known_as=path.stem) if is_known else Description(path.stem, path.parent)
        description = blank.updated(settings, blank.folder)
        if description.sources and (idle := settings.keys() - {"sources", "name", "credit", "terms"}):
            raise UserError(f"{listed(sorted(idle))} would do nothing beside `sources`. Move that under each source.")
        if not (description.files or description.sources or description.how_to_get):
            raise UserError("expected `files`, or `sources` for a mix, but found neither.")
    except OSError as error:
        raise UserError(f"Expected a data set's description in {path}: {error.strerror}. Check the path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return description


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _files(value: Any) -> list[File]:
    files = []
    for entry in _as_list(value):
        entry = {"path": entry} if isinstance(entry, str) else entry
        parsed = parse_settings(entry, dict.fromkeys(["path", "remote", "sha256"], as_string) | PARSERS)
        if "path" not in parsed:
            raise UserError(f"expected a `path`, but found only {listed(parsed)}.")
        settings = {key: value for key, value in entry.items() if key in PARSERS}
        files.append(File(parsed["path"], parsed.get("remote", parsed["path"]), parsed.get("sha256"), settings))
    return files


def _splits(value: Any) -> dict[str, list[File]]:
    files = parse_settings(value, dict.fromkeys(["train", "validation", "test", "test_labels"], _files))
    if "test_labels" in files and len(files["test_labels"]) != len(files.get("test", [])):
        raise UserError("expected as many `test_labels` files as `test` files.")
    return files


def _weight(value: Any) -> float:
    try:
        weight = float(value)
    except TypeError, ValueError:
        weight = math.nan
    if not 0 < weight <= MAX_WEIGHT:
        raise UserError(f"expected a number above 0 and at most {MAX_WEIGHT}, but found {shown(value)}.")
    return weight


def _converter(value: Any) -> str:
    if as_string(value) not in CONVERTERS:
        raise UserError(f"expected one of {listed(CONVERTERS)}, but found {shown(value)}.")
    return value


_PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["name", "credit", "terms", "url", "how_to_get", "not_for_training", "dataset_config"], as_string),
    **dict.fromkeys(["recognised_by", "complete_labels"], as_strings),
    **dict.fromkeys(["cap", "held_out_cap"], as_count),
    "weight": _weight,
    "files": _splits,
    "converter": _converter,
    "sources": lambda value: [{"dataset": one} if isinstance(one, str) else as_mapping(one) for one in _as_list(value)],
}
