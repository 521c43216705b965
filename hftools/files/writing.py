"""Rows written as JSON Lines, CSV, TSV or Parquet, a batch at a time."""

import codecs
import csv
import gzip
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from hftools.errors import UserError
from hftools.files.atomic import atomic_file
from hftools.files.chunks import bounded_chunks, row_length
from hftools.files.formulas import guarded
from hftools.files.table import well_formed

Record = dict[str, Any]

# The first batch fixes the columns of a table, though JSON input may bring new ones at any time.
_BATCH_ROWS, _BATCH_CHARACTERS = 2000, 16_000_000
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


@contextmanager
def output_file(path: Path | None) -> Iterator[BinaryIO]:
    """A file that appears whole, gzipped if it is named so. Without a path, standard output."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(atomic_file(path)) if path else sys.stdout.buffer
        stack.callback(file.flush)
        if path and path.suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file))
        yield file


def write_json_lines(records: Iterable[Record], file: BinaryIO) -> None:
    for record in records:
        # The escape of a lone surrogate is the same in Python and in JSON.
        file.write(f"{_to_json(record)}\n".encode(errors="backslashreplace"))


def write_delimited(records: Iterable[Record], file: BinaryIO, separator: str) -> None:
    text = codecs.getwriter("utf-8")(file, "backslashreplace")
    plain, quoting = csv.writer(text, delimiter=separator), csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    for index, (columns, batch) in enumerate(_batches(records)):
        if index == 0:
            plain.writerow(map(guarded, columns))
        for record in batch:
            cells = [_spreadsheet_cell(record.get(column)) for column in columns]
            # With only the needed quotes, a text with tabs and line breaks could read as several unquoted rows.
            holds_tab = separator == "\t" and any("\t" in cell for cell in cells if isinstance(cell, str))
            (quoting if holds_tab else plain).writerow(cells)


def write_parquet(records: Iterable[Record], file: BinaryIO, known_type: Callable[[str, list[Any]], Any]) -> None:
    """`known_type` gives the Arrow type of a column from its name and first cells, or None to have it inferred."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    batches = _batches(records)
    columns, first = next(batches, ([], []))
    samples = ((name, [row.get(name) for row in first]) for name in columns)
    schema = pa.schema([(well_formed(name), known_type(name, cells) or _arrow_type(cells)) for name, cells in samples])
    with ParquetWriter(file, schema) as writer:
        for _, batch in chain([(columns, first)], batches):
            arrays = [
                _arrow_array(name, [record.get(name) for record in batch], kind)
                for name, kind in zip(columns, schema.types, strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))


def _batches(records: Iterable[Record]) -> Iterator[tuple[list[str], list[Record]]]:
    columns: list[str] = []
    first_rows = 0
    for batch in bounded_chunks(records, row_length, _BATCH_ROWS, _BATCH_CHARACTERS):
        names = dict.fromkeys(chain.from_iterable(batch))
        columns, first_rows = columns or list(names), first_rows or len(batch)
        if late := sorted(names.keys() - set(columns)):
            raise UserError(f"The field {late[0]!r} is in none of the first {first_rows:,} rows. Write JSON Lines.")
        yield columns, batch


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    return _to_json(value) if isinstance(value, list | dict) else value


def _string_cell(value: Any) -> str | None:
    return None if value is None else well_formed(_to_json(value) if isinstance(value, list | dict) else str(value))


def _arrow_type(cells: list[Any]) -> Any:
    """A type that will suit later rows too: text for a column that is empty, mixed, nested or beyond 64 bits."""
    import pyarrow as pa

    try:
        kind = pa.array(cells).type
    except pa.ArrowException, OverflowError, UnicodeEncodeError:
        return pa.string()
    return pa.string() if pa.types.is_null(kind) or pa.types.is_nested(kind) else kind


def _arrow_array(name: str, cells: list[Any], kind: Any) -> Any:
    import pyarrow as pa

    if kind == pa.string():
        return pa.array(map(_string_cell, cells), kind)
    try:
        # Told that a column holds integers, Arrow would cut 1.5 to 1. A cast refuses to.
        return pa.array(cells).cast(kind) if pa.types.is_integer(kind) else pa.array(cells, kind)
    except pa.ArrowException, OverflowError:
        raise UserError(f"The column {name!r} changes its type midway. Write JSON Lines or CSV.") from None
