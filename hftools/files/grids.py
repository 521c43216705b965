"""Rows of cells, as in a spreadsheet, turned into a table: the header is found and each row is checked against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hftools.files.table import Row, as_text, file_error, is_blank, listed, name_key, shown
from hftools.files.vocabulary import Vocabulary

Record = tuple[int, Sequence[Any]]

HEADER_SEARCH_ROWS = 30


def find_header(rows: Sequence[Sequence[Any]], vocabulary: Vocabulary) -> int:
    """The position of the first row that names the text column or is as wide as the table. Rows above are titles."""
    rows = rows[:HEADER_SEARCH_ROWS]
    widths = [filled_width(cells) for cells in rows]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    for position, (cells, width) in enumerate(zip(rows, widths, strict=True)):
        # In a single column, only an empty row tells a title from a text.
        could_be_text = width == 1 and position > 0 and widths[position - 1] > 0
        if (usual and width >= usual[0][0]) or (vocabulary.text_names(cells) and not could_be_text):
            return position
    return next((position for position, width in enumerate(widths) if width), 0)


def filled_width(cells: Sequence[Any]) -> int:
    """The number of cells up to the last filled one."""
    return next((width for width in range(len(cells), 0, -1) if not is_blank(cells[width - 1])), 0)


def title_notes(name: str, rows_above: Sequence[Sequence[Any]]) -> list[str]:
    titles = [" ".join(map(as_text, cells)).strip() for cells in rows_above if filled_width(cells)]
    return [f"{name}: skipped rows above the header, from {shown(titles[0])}: {len(titles):,}."] if titles else []


def column_names(path: Path, header: Sequence[Any]) -> list[str]:
    """The first column may stay unnamed, as pandas leaves its index."""
    names = [as_text(cell).strip() for cell in header[: filled_width(header)]]
    columns = [name or (f"column_{index + 1}" if index else "") for index, name in enumerate(names)]
    for column, times in Counter(columns).items():
        if times > 1:
            message = (
                f"expected a header, but {times} columns are named {shown(column)} in {listed(names)}. If the table "
                f"has no header, name its {len(names)} columns in order with --column_names. Else rename one."
            )
            raise file_error(path, message)
    return columns


def grid_rows(path: Path, header: Sequence[Any], records: Iterator[Record], notes: list[str]) -> Iterator[Row]:
    """The records under the header's names, without empty rows and the repeated headers of files that were joined."""
    columns = column_names(path, header)
    width, names = len(columns), [as_text(cell) for cell in header]
    skipped = 0
    for number, cells in records:
        if not cells:
            continue
        if width > 1 and (cells == names or all(map(is_blank, cells))):
            skipped += 1
            continue
        if len(cells) != width and (len(cells) < width or filled_width(cells) > width):
            message = (
                f"expected {width} cells, for the columns {shown(columns)}, but found {len(cells)}: {shown(cells)}. "
                "Fill in missing cells, put a text that holds the separator or a line break in double quotes, "
                "and delete any notes above the header or below the table."
            )
            raise file_error(path, message, number)
        yield Row(number, dict(zip(columns, cells, strict=False)))
    if skipped:
        notes.append(f"{path.name}: skipped rows that are empty or repeat the header: {skipped:,}.")


def same_names(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return {name_key(as_text(cell)) for cell in first} - {""} == {name_key(as_text(cell)) for cell in second} - {""}
