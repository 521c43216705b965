"""Excel workbooks. Their library loads only when one is read."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from hftools.files import grids
from hftools.files.table import Row, Table, file_error, listed, name_key, shown
from hftools.files.vocabulary import Vocabulary

SHEET_COLUMN = "sheet"

_ROWS_IN_A_SHEET = 1 << 21


class _Sheet(NamedTuple):
    name: str
    titles: list[Sequence[Any]]
    header: Sequence[Any]
    records: Iterator[grids.Record]


class _SheetRow(int):
    """A row number that is unique in the workbook, and that messages show with its sheet."""

    sheet: str

    def __str__(self) -> str:
        return f"{self % _ROWS_IN_A_SHEET} of the sheet {self.sheet!r}"


def read_workbook(path: Path, names: Sequence[str], vocabulary: Vocabulary) -> Table:
    """The rows of every sheet that holds texts. Where there are several, a column says which each row is from."""
    sheets = list(_open_sheets(path, names, vocabulary))
    chosen = _choose(path, sheets, vocabulary)
    notes = [note for sheet in chosen for note in grids.title_notes(path.name, sheet.titles)]
    if len(sheets) > 1:
        left_out = [sheet.name for sheet in sheets if sheet not in chosen]
        notes.append(
            f"{path.name}: read the sheets {listed(sheet.name for sheet in chosen)}"
            + (f", and not {listed(left_out)}, whose columns differ." if left_out else ".")
        )
    # A later sheet may spell a name in another case.
    spellings: dict[str, str] = {}
    headers = [grids.column_names(path, sheet.header) for sheet in chosen]
    headers[1:] = [[spellings.setdefault(name_key(name), name) for name in header] for header in headers][1:]
    columns = list(dict.fromkeys(chain.from_iterable(headers)))
    adds_sheet = len(chosen) > 1 and SHEET_COLUMN not in spellings

    def rows() -> Iterator[Row]:
        for index, (sheet, header) in enumerate(zip(chosen, headers, strict=True)):
            shared = dict.fromkeys(columns) | ({SHEET_COLUMN: sheet.name} if adds_sheet else {})
            records = _padded(sheet, len(header), index if len(chosen) > 1 else None)
            for number, values in grids.grid_rows(path, header, records, notes):
                yield Row(number, shared | values)

    return Table(path, [*columns, SHEET_COLUMN] if adds_sheet else columns, rows(), notes=notes)


def _choose(path: Path, sheets: list[_Sheet], vocabulary: Vocabulary) -> list[_Sheet]:
    """The sheets whose header names the text column. If none does, those with the widest sheet's header."""
    named = [sheet for sheet in sheets if vocabulary.text_names(sheet.header)]
    if not named:
        widest = max((sheet.header for sheet in sheets), key=len, default=())
        return [sheet for sheet in sheets if grids.same_names(sheet.header, widest)]
    if not set.intersection(*(vocabulary.text_names(sheet.header) for sheet in named)):
        found = "; ".join(f"{shown(sheet.name)} has {listed(sheet.header)}" for sheet in named)
        message = f"expected one name for the texts in all sheets, but {found}. Rename them, or pass --text_column."
        raise file_error(path, message)
    return named


def _open_sheets(path: Path, names: Sequence[str], vocabulary: Vocabulary) -> Iterator[_Sheet]:
    """The sheets that are not empty."""
    from openpyxl import load_workbook

    try:
        books = [load_workbook(path, read_only=True, data_only=data_only) for data_only in (True, False)]
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error) as error:
        raise file_error(path, f"expected an Excel workbook ({error}). Save it again as .xlsx or CSV.") from None
    for values, formulas in zip(books[0].worksheets, books[1].worksheets, strict=True):
        records = dropwhile(lambda record: not record[1], _records(path, values, formulas))
        head = list(islice(records, grids.HEADER_SEARCH_ROWS))
        rows = [cells for _, cells in head]
        if head and names:
            yield _Sheet(values.title, [], names, chain(head, records))
        elif head:
            position = grids.find_header(rows, vocabulary)
            yield _Sheet(values.title, rows[:position], rows[position], chain(head[position + 1 :], records))


def _records(path: Path, values: Any, formulas: Any) -> Iterator[grids.Record]:
    from openpyxl.utils.escape import unescape

    values.reset_dimensions()
    formulas.reset_dimensions()
    try:
        for number, (computed, typed) in enumerate(zip(values.values, formulas.values, strict=True), 1):
            # A text that begins with = is often stored as a formula, which then has no value.
            cells = [new if old in (None, "#NAME?") else old for old, new in zip(computed, typed, strict=True)]
            del cells[grids.filled_width(cells) :]
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
    except (BadZipFile, SyntaxError, zlib.error) as error:
        raise file_error(path, f"the sheet is damaged ({error}). Save it again as .xlsx or CSV.") from None


def _padded(sheet: _Sheet, width: int, index: int | None) -> Iterator[grids.Record]:
    """A sheet does not store the empty cells at the end of a row."""
    for number, cells in sheet.records:
        if index is not None:
            number = _SheetRow(number + index * _ROWS_IN_A_SHEET)
            number.sheet = sheet.name
        yield number, cells and [*cells, *[None] * (width - len(cells))]
