"""What is declared about a data set's columns and labels. Flags and YAML descriptions use the same names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hftools.data.label_rules import Rule, parse_rules
from hftools.errors import UserError
from hftools.files.options import TableOptions
from hftools.files.table import listed, shown

BLANK_LABELS = ("skip", "unknown", "negative")


@dataclass(frozen=True)
class Reading:
    """`classes` names the values of the label column, in the labels' order. `labels` derives labels from any column."""

    text_column: str | None = None
    label_column: list[str] = field(default_factory=list)
    label_map: dict[str, str] = field(default_factory=dict)
    id_column: str | None = None
    column_names: list[str] = field(default_factory=list)
    encoding: str | None = None
    where: list[str] = field(default_factory=list)
    split_column: str | None = None
    split_by: str | None = None
    blank_labels: str | None = None
    unknown_values: list[str] = field(default_factory=list)
    min_votes: int | None = None
    annotator_columns: list[str] = field(default_factory=list)
    majority_vote: bool | None = None
    span_column: str | None = None
    classes: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Rule] = field(default_factory=dict)

    @property
    def options(self) -> TableOptions:
        options = TableOptions.from_flags(self.text_column, self.id_column, None, self.encoding, self.where)
        return replace(options, column_names=tuple(self.column_names))

    def updated(self, settings: Mapping[str, Any]) -> Reading:
        """With these settings on top. Naming other label columns sets aside what was said of the old ones."""
        new = parse_settings(settings, PARSERS)
        if new.get("label_column") and new.get("annotator_columns"):
            raise UserError("label_column and annotator_columns both say where the labels are. Leave one out.")
        if new.get("label_column") or new.get("annotator_columns"):
            same = new.get("label_column") == self.label_column or (
                "annotator_columns" in new and bool(self.annotator_columns)
            )
            stale: dict[str, Any] = {"label_column": [], "annotator_columns": [], "labels": {}, "span_column": None}
            new = stale | ({} if same else {"classes": {}}) | new
        new["label_map"] = self.label_map | new.get("label_map", {})
        new["where"] = self.where + new.get("where", [])
        return replace(self, **new)


def parse_settings(settings: Any, parsers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    parsed = {}
    for key, value in as_mapping(settings).items():
        if key not in parsers:
            raise UserError(f"expected one of the keys {listed(parsers, 50)}, but found {shown(key)}.")
        try:
            parsed[key] = parsers[key](value)
        except UserError as error:
            raise UserError(f"{key}: {error}") from None
    return parsed


def split_entries(flag: str | None) -> list[str]:
    return [entry.strip() for entry in (flag or "").split(",") if entry.strip()]


def as_mapping(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise UserError(f"expected lines of `key: value`, but found {shown(value)}.")
    return value


def as_string(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UserError(f"expected one name or text, but found {shown(value)}.")
    return value.strip()


def as_strings(value: Any) -> list[str]:
    return list(map(as_string, value)) if isinstance(value, list) else split_entries(as_string(value))


def as_count(value: Any) -> int:
    if not (str(value).isdecimal() and int(value)):
        raise UserError(f"expected a whole number from 1 up, but found {shown(value)}.")
    return int(value)


def as_switch(value: Any) -> bool:
    return _one_of(str(value).lower(), ("true", "false")) == "true"


def _one_of(value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UserError(f"expected one of {listed(choices)}, but found {shown(value)}.")
    return value


def _pairs(value: Any) -> list[str]:
    """`a: b` lines as `a=b` entries."""
    if isinstance(value, Mapping):
        return [f"{key}={as_string(other)}" for key, other in value.items()]
    return as_strings(value)


def _label_map(value: Any) -> dict[str, str]:
    names: dict[str, str] = {}
    for entry in _pairs(value):
        old, _, new = (part.strip() for part in entry.partition("="))
        if not (old and new) or names.setdefault(old, new) != new:
            raise UserError(f"expected --label_map to give each label one new name, as in HOF=hate, but got {entry!r}.")
    return names


def _classes(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {number: as_string(name) for number, name in value.items()}
    return {str(number): name for number, name in enumerate(as_strings(value))}


PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["text_column", "id_column", "encoding", "split_column", "split_by", "span_column"], as_string),
    **dict.fromkeys(["column_names", "unknown_values"], as_strings),
    **dict.fromkeys(["label_column", "annotator_columns"], lambda value: list(dict.fromkeys(as_strings(value)))),
    "label_map": _label_map,
    "where": lambda value: [value] if isinstance(value, str) else _pairs(value),
    "blank_labels": lambda value: _one_of(value, BLANK_LABELS),
    "min_votes": as_count,
    "majority_vote": as_switch,
    "classes": _classes,
    "labels": parse_rules,
}
