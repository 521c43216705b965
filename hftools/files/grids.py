"""Rows of cells, as in a spreadsheet, turned into a table: the header is found and each row is checked against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hftools.data.columns import count_familiar
from hftools.files.table import Row, Table, as_text, file_error, is_blank, shown

Record = tuple[int, Sequence[Any]]

# A header may follow a title, notes and empty rows, but not more rows than this.
HEADER_SEARCH_ROWS = 30


def find_header(rows: Sequence[Sequence[Any]], text_column: str | None) -> tuple[tuple[int, int, int], int]:
    """How convincing the best candidate for a header is, and its position."""
    widths = [sum(not is_blank(cell) for cell in cells) for cells in rows]
    familiar = [count_familiar(cells, text_column) for cells in rows]
    if not any(widths):
        return (0, 0, 0), 0
    usual, times = Counter(filter(None, widths)).most_common(1)[0]
    position = next(index for index, width in enumerate(widths) if width >= usual)
    best = max(range(len(rows)), key=lambda index: (familiar[index], -index))
    # A post may read "text" too, so one familiar name counts only where no full row but a title comes before it.
    if familiar[best] > 1 or (familiar[best] and sum(width >= widths[best] for width in widths[:best]) <= 1):
        position = best
    return (familiar[position], times * (widths[position] > 1), widths[position]), position


def grid_table(path: Path, header: Record, records: Iterator[Record]) -> Table:
    names = [as_text(cell).strip() for cell in header[1]]
    while names and not names[-1]:
        names.pop()
    columns = [name or (f"column_{index + 1}" if index else "") for index, name in enumerate(names)]
    for column, times in Counter(columns).items():
        if times > 1:
            raise file_error(path, f"{times} columns are named {shown(column)}. Give each its own name.", header[0])
    return Table(path, columns, _rows(path, columns, header[1], records))


def _rows(path: Path, columns: list[str], header: Sequence[Any], records: Iterator[Record]) -> Iterator[Row]:
    width = len(columns)
    for number, cells in records:
        is_empty_post = width == 1 and cells == [""]
        # Files that were joined end to end repeat their header.
        if (all(map(is_blank, cells)) and not is_empty_post) or (width > 1 and cells == header):
            continue
        if len(cells) != width and (len(cells) < width or not all(map(is_blank, cells[width:]))):
            message = (
                f"expected {width} cells, as in the header, but found {len(cells)}. Fill in missing cells, "
                "and put a text that holds the separator or a line break in double quotes."
            )
            raise file_error(path, message, number)
        yield Row(number, dict(zip(columns, cells, strict=False)))
