"""Rows under named columns: what every file format is read into."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from hftools.errors import UserError
from hftools.files.options import TableOptions

HEAD_ROWS = 100

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_BETWEEN_WORDS = re.compile(r"(?<=\w)[\s_-]+")


class Row(NamedTuple):
    """`number` is the line of a text file on which the row starts, or its position in any other file."""

    number: int
    values: dict[str, Any]


@dataclass
class Table:
    """A stream of rows, with the first few at hand to infer the layout from."""

    path: Path
    columns: list[str]
    rows: Iterator[Row]
    class_names: dict[str, list[str]] = field(default_factory=dict)
    options: TableOptions = TableOptions()
    # What was skipped, with counts. The list is complete once the last row has been read.
    notes: list[str] = field(default_factory=list)
    head: list[Row] = field(init=False)

    def __post_init__(self) -> None:
        self.head = list(islice(self.rows, HEAD_ROWS))
        self.rows = chain(self.head, self.rows)
        # JSON has no header, so its columns are the keys that its first rows use.
        self.columns = self.columns or list(dict.fromkeys(key for row in self.head for key in row.values))

    def with_rows(self, rows: Iterator[Row], columns: Sequence[str] = ()) -> Table:
        """Other rows from the same file. The options and the list of notes are shared."""
        return replace(self, columns=list(columns), rows=rows)

    def named(self, names: Iterable[str]) -> list[str]:
        """The columns that spell one of these names, in the order of the names."""
        keys = [name_key(column) for column in self.columns]
        wanted = dict.fromkeys(map(name_key, names))
        return [column for name in wanted for column, key in zip(self.columns, keys, strict=True) if key == name]

    def require(self, name: str, flag: str) -> str:
        """The column that the user named with a flag."""
        found = [name] if name in self.columns else self.named([name])
        if not found:
            raise self.error(f"there is no column {name!r}. Pass {flag} with one of these.{self.preview()}")
        return found[0]

    def sample(self, column: str) -> list[Any]:
        """The filled cells among a column's first rows."""
        return [row.values[column] for row in self.head if not is_blank(row.values.get(column))]

    def preview(self) -> str:
        """For a message: a line for each column, with its first values."""
        lines = [f"\n  {shown(column)}: {listed(self.sample(column)[:3])}" for column in self.columns[:30]]
        return "".join(lines) + ("\n  ..." if len(self.columns) > 30 else "")

    def error(self, message: str, row: int | None = None) -> UserError:
        return file_error(self.path, message, row)


def file_error(path: Path, message: str, row: int | None = None) -> UserError:
    return UserError(f"{path}: {message}" if row is None else f"{path}, row {row}: {message}")


def name_key(name: str) -> str:
    """What is left of a name without its case, a final period, and spaces, hyphens or underscores between words."""
    return _BETWEEN_WORDS.sub("", unicodedata.normalize("NFKC", name).strip().rstrip(".").casefold())


def is_blank(value: Any) -> bool:
    """Whether a cell is empty. The words `null` and `nan` are not; the number NaN is."""
    return not value.strip() if isinstance(value, str) else value is None or value != value


def as_text(value: Any) -> str:
    """A cell as it would be typed: 7.0 is 7, and an empty cell is the empty string."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if is_blank(value) else str(value)


def well_formed(text: str) -> str:
    """The text with U+FFFD for each half of an emoji that was cut in two, which tokenizers and Arrow refuse."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def shown(value: Any) -> str:
    """A value in quotes, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Iterable[Any], limit: int = 30) -> str:
    first = list(islice(values, limit + 1))
    return ", ".join(map(shown, first[:limit])) + (", ..." if len(first) > limit else "")
