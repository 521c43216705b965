"""CSV and TSV files, whether or not their writer quoted the texts."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from hftools.files.grids import Record, column_names, filled_width, find_header, grid_rows, title_notes
from hftools.files.table import Table, file_error
from hftools.files.text_files import MAX_ROW_CHARACTERS
from hftools.files.vocabulary import Vocabulary

_SEPARATORS = "\t,;|"
# Decoded text never holds lone surrogates. One is the separator of a single column, whose commas are text.
# The other stands in for a bare carriage return, at which the csv module would end the row.
_NO_SEPARATOR, _HIDDEN_RETURN = "\ud801", "\ud800"
# A writer that quotes leaves no lone quote inside a cell.
_LONE_QUOTE = re.compile(r'[^\t"]"[^\t"\r]')
_QUOTED = re.compile(r'"[^"]*"')

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class Layout(NamedTuple):
    """`lines_above` counts the lines before the first row. `padded` means that a space follows each separator."""

    separator: str
    header: Sequence[str]
    titles: Sequence[Sequence[str]] = ()
    lines_above: int = 0
    padded: bool = False


def find_layout(head: list[str], vocabulary: Vocabulary) -> Layout:
    """A separator scores if its header names the text column, and if the next row fits that header."""

    def scored(separator: str) -> tuple[tuple[int, int, int], Layout]:
        ends, rows = zip(*_parse_head(head, separator), strict=True)
        position = find_header(rows, vocabulary)
        header, width = rows[position], filled_width(rows[position])
        fits = width > 1 and len(next(filter(filled_width, rows[position + 1 :]), ())) in (width, len(header))
        header_lines = head[ends[position - 1] if position else 0 : ends[position]]
        padded = _QUOTED.sub("", "".join(header_lines)).count(f"{separator} ") >= width - 1 > 0
        layout = Layout(separator, header, rows[:position], ends[position], padded)
        return (bool(vocabulary.text_names(header)) + fits, -ends[position], len(header)), layout

    return max(map(scored, _SEPARATORS), key=lambda pair: pair[0])[1]


def declared_layout(head: list[str], names: Sequence[str]) -> Layout:
    """For a file with no header: the separator that gives the most rows a cell for each name."""

    def fitting_rows(separator: str) -> int:
        quoted = sum(len(cells) == len(names) for _, cells in _parse_head(head, separator))
        return max(quoted, sum(line.count(separator) + 1 == len(names) for line in head))

    # Where the names fit too few rows, the error should count the cells of a TSV file as they are.
    best = max(_SEPARATORS, key=fitting_rows)
    return Layout("\t" if is_tabbed(head) and 2 * fitting_rows(best) <= len(head) else best, names)


def is_tabbed(head: list[str]) -> bool:
    """Whether most lines have a tab between two cells."""
    lines = [line for line in map(str.strip, head) if line]
    return 2 * sum("\t" in line for line in lines) > len(lines)


def read_delimited(path: Path, head: list[str], rest: Iterator[str], layout: Layout) -> Table:
    if len(layout.header) == 1:
        layout = layout._replace(separator=_NO_SEPARATOR)
    notes = title_notes(path.name, layout.titles)
    rows = grid_rows(path, layout.header, _records(path, head[layout.lines_above :], rest, layout, notes), notes)
    return Table(path, column_names(path, layout.header), rows, notes=notes)


def _parse_head(head: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each row with the line on which it ends. Quotes are read leniently, as only the header is wanted."""
    lines = (line[:100_000].replace("\r", "").replace("\n", " ") + "\n" for line in head)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, cells) for cells in reader]


def _records(path: Path, head: list[str], rest: Iterator[str], layout: Layout, notes: list[str]) -> Iterator[Record]:
    """The cells of each row, with the number of its first line."""
    separator, width, tabbed = layout.separator, len(layout.header), layout.separator == "\t"
    dialect = csv.reader((), delimiter=separator, skipinitialspace=layout.padded, strict=True).dialect
    quotes_are_text = tabbed and any(map(_LONE_QUOTE.search, head)) and not any('""' in line for line in head)
    lines, number = chain(head, rest), layout.lines_above + 1

    def split(line: str) -> list[str]:
        cells = line.split(separator) if (line := line.rstrip("\r")) else []
        return [cell.lstrip(" ") for cell in cells] if layout.padded else cells

    while (line := next(lines, None)) is not None:
        taken = [line]
        if '"' not in line or (quotes_are_text and line.count("\t") + 1 == width):
            cells = split(line)
        else:
            cells = _unquote(taken, lines, dialect)
            spans_rows = tabbed and len(taken) > 1 and _could_be_rows(taken, width)
            if tabbed and line.count("\t") + 1 == width and (spans_rows or len(cells) != width):
                # An unquoted TSV row. The lines that its quote ran over are read again.
                if cells and spans_rows:
                    notes.append(f"{path.name}: from row {number} on, quotes are text, as each line is a whole row.")
                if len(taken) > 1:
                    quotes_are_text, lines = True, chain(taken[1:], lines)
                cells, taken = split(line), [line]
            elif not cells:
                # Paired quotes, as in `"Hi" he said`, are text where the line is a whole row as it stands.
                cells = split(line)
                if len(taken) > 1 or line.count('"') % 2 or len(cells) != width:
                    message = "a quote opens here and is not closed at the end of its cell. Close it, and write "
                    raise file_error(path, message + 'a quote inside as "".', number)
        yield number, cells
        number += len(taken)


def _unquote(taken: list[str], lines: Iterator[str], dialect: Any) -> list[str]:
    """The cells of the row that starts in `taken`, which gains its other lines. No cells, if it is not valid CSV."""

    def feed() -> Iterator[str]:
        yield _hide_returns(taken[0])
        for line in lines:
            taken.append(line)
            yield _hide_returns(line)

    try:
        return [cell.replace(_HIDDEN_RETURN, "\r") for cell in next(csv.reader(feed(), dialect))]
    except csv.Error:
        return []


def _hide_returns(line: str) -> str:
    body = line.rstrip("\r")
    return body.replace("\r", _HIDDEN_RETURN) + line[len(body) :] + "\n"


def _could_be_rows(lines: list[str], width: int) -> bool:
    """Whether each line of a quoted TSV row is a whole row. Quotes at both ends show a writer that quotes."""
    if lines[0].startswith('"') and lines[-1].rstrip("\r").endswith('"'):
        return False
    return all(line.count("\t") + 1 == width for line in lines if line.strip("\r"))
