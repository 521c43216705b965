"""Excel workbooks and Parquet files. Their libraries load only when such a file is read."""

import json
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from hftools.files.grids import HEADER_SEARCH_ROWS, Record, find_header, grid_table
from hftools.files.table import Row, Table, file_error


def read_workbook(path: Path, text_column: str | None) -> Table:
    """The sheet with the most convincing header, or the first of equals."""
    from openpyxl import load_workbook

    try:
        books = [load_workbook(path, read_only=True, data_only=data_only) for data_only in (True, False)]
    except (BadZipFile, KeyError, SyntaxError, ValueError, zlib.error) as error:
        raise file_error(path, f"expected an Excel workbook ({error}). Save it again as .xlsx or CSV.") from None
    sheets = []
    for values, formulas in zip(books[0].worksheets, books[1].worksheets, strict=True):
        records = _sheet_records(path, values, formulas)
        head = list(islice(records, HEADER_SEARCH_ROWS))
        (familiar, _, width), position = find_header([cells for _, cells in head], text_column)
        sheets.append(((familiar, width > 1, width > 0), chain(head[position:], records)))
    rows = max(sheets, key=lambda sheet: sheet[0])[1]
    header = next(rows, (1, []))
    # A sheet does not store the empty cells at the end of a row.
    padded = ((number, [*cells, *[None] * (len(header[1]) - len(cells))]) for number, cells in rows)
    return grid_table(path, header, padded)


def _sheet_records(path: Path, values: Any, formulas: Any) -> Iterator[Record]:
    from openpyxl.utils.escape import unescape

    values.reset_dimensions()
    formulas.reset_dimensions()
    try:
        for number, (computed, typed) in enumerate(zip(values.values, formulas.values, strict=True), 1):
            # A post that begins with = is often stored as a formula, which then has no value.
            cells = [new if old in (None, "#NAME?") else old for old, new in zip(computed, typed, strict=True)]
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
    except (BadZipFile, SyntaxError, zlib.error) as error:
        raise file_error(path, f"the sheet is damaged ({error}). Save it again as .xlsx or CSV.") from None


def read_parquet(path: Path) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[Row]:
        try:
            batches = (batch.to_pylist() for batch in file.iter_batches(batch_size=2048))
            yield from map(Row._make, enumerate(chain.from_iterable(batches), 1))
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise file_error(path, f"the Parquet file is damaged ({error}). Copy or export it again.") from None

    try:
        file = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise file_error(path, f"expected a Parquet file ({error}). Copy or export it again.") from None
    described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    return Table(path, file.schema_arrow.names, rows(), class_names(described.get("info", {}).get("features", {})))


def class_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names behind the numbers of each class column, from a data set's features in their dictionary form."""
    inner = {name: feature.get("feature", feature) for name, feature in features.items() if isinstance(feature, dict)}
    return {name: feature["names"] for name, feature in inner.items() if feature.get("_type") == "ClassLabel"}
