"""CSV and TSV files, whether or not their writer quoted the posts."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hftools.files.grids import Record, find_header, grid_table
from hftools.files.table import Table, file_error
from hftools.files.text_files import MAX_ROW_CHARACTERS

_SEPARATORS = "\t,;|"
# The csv module ends a row at a bare carriage return. Decoded text never holds this stand-in, a lone surrogate.
_HIDDEN_RETURN = "\ud800"
_BARE_RETURN = re.compile(r"\r(?!$)")
_QUOTE_INSIDE_CELL = re.compile(r'[^\t]"[^\t\r]')
_REMEMBERED_ENDINGS = 50
_SECOND_SEARCH_CHARACTERS = 5000
_ID = re.compile(r"\S*\d\S*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str]
    header_line: int
    familiar_names: int
    padded: bool
    quoted: bool


def find_dialect(head: list[str], text_column: str | None) -> Dialect:
    """The separator under which the first lines have the most convincing header."""
    lines = [line.replace("\r", "").replace("\n", "") for line in head] or [""]
    grids = {
        separator: [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        for separator in _SEPARATORS
    }
    found = {separator: find_header(grid, text_column) for separator, grid in grids.items()}
    separator = max(found, key=lambda separator: found[separator][0])
    (familiar_names, _, _), position = found[separator]
    header = grids[separator][position]
    # A writer that quotes doubles the quotes inside a text, so a single one shows that this writer does not.
    unquoted = any(map(_QUOTE_INSIDE_CELL.search, lines)) and not any('""' in line for line in lines)
    return Dialect(
        separator,
        header,
        header_line=position + 1,
        familiar_names=familiar_names,
        padded=lines[position].count(f"{separator} ") == len(header) - 1 > 0,
        quoted=not (separator == "\t" and len(header) > 1 and unquoted),
    )


def read_delimited(path: Path, lines: Iterator[str], dialect: Dialect) -> Table:
    body = islice(enumerate(lines, 1), dialect.header_line, None)
    return grid_table(path, (dialect.header_line, dialect.header), iter(_Records(path, body, dialect)))


class _Records:
    """The cells of each row, with the number of its first line."""

    def __init__(self, path: Path, lines: Iterator[tuple[int, str]], dialect: Dialect) -> None:
        self.path = path
        self.lines = lines
        self.dialect = dialect
        self.returned: deque[tuple[int, str]] = deque()
        self.endings: set[str] = set()

    def __iter__(self) -> Iterator[Record]:
        while numbered := self._next_line():
            number, line = numbered
            cells = self._unquote(number, line) if self.dialect.quoted and '"' in line else self._split(line)
            if cells and len(self.endings) < _REMEMBERED_ENDINGS:
                self.endings.add(cells[-1])
            yield number, cells

    def _next_line(self) -> tuple[int, str] | None:
        return self.returned.popleft() if self.returned else next(self.lines, None)

    def _split(self, line: str) -> list[str]:
        line = line.rstrip("\r")
        cells = line.split(self.dialect.separator) if line.strip() else []
        return [cell.lstrip(" ") for cell in cells] if self.dialect.padded else cells

    def _unquote(self, number: int, line: str) -> list[str]:
        taken = [(number, line)]
        separator, width = self.dialect.separator, len(self.dialect.header)
        reader = csv.reader(self._feed(taken), delimiter=separator, skipinitialspace=self.dialect.padded, strict=True)
        try:
            cells = [cell.replace(_HIDDEN_RETURN, "\r") for cell in next(reader)]
        except csv.Error:
            cells = []
        if cells and (len(taken) == 1 or not self._swallows_rows([line for _, line in taken], cells)):
            return cells
        # The quotes are part of the post. That is certain only where the line is a whole row as it stands.
        cells = self._split(line)
        paired = len(taken) == 1 and line.count('"') % 2 == 0
        if len(cells) == width and (paired or (separator == "\t" and width > 1)):
            self.returned.extendleft(reversed(taken[1:]))
            return cells
        message = (
            'a quote opens here and is not closed at the end of its cell. Close it, and write a quote inside as "".'
        )
        raise file_error(self.path, message, number)

    def _feed(self, taken: list[tuple[int, str]]) -> Iterator[str]:
        """The first line and then, for as long as the csv module asks, further ones, which are added to `taken`."""
        # Lines that were read once in search of a closing quote are not all searched again for every row.
        size, limit = 0, _SECOND_SEARCH_CHARACTERS if self.returned else MAX_ROW_CHARACTERS
        while size <= limit:
            line = taken[-1][1]
            yield (_BARE_RETURN.sub(_HIDDEN_RETURN, line) if "\r" in line else line) + "\n"
            size += len(line) + 1
            if not (numbered := self._next_line()):
                return
            taken.append(numbered)

    def _swallows_rows(self, lines: list[str], cells: list[str]) -> bool:
        """Whether a quoted text of several lines is really several rows between two stray quotes."""
        separator, width = self.dialect.separator, len(self.dialect.header)
        rows = [row for row in map(self._split, lines) if row]
        if width == 1 or any(len(row) < width for row in rows):
            return False
        if separator == "\t" and (width > 2 or all(_ID.fullmatch(row[0]) for row in rows)):
            return True
        numbers = [int(row[0]) for row in rows if row[0].isdecimal() and len(row[0]) < 30]
        counts_up = bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(rows)))
        return counts_up or all(row[-1] and (row[-1] in self.endings or row[-1] == cells[-1]) for row in rows[:-1])
