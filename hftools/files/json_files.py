"""JSON Lines, and JSON files that hold a list of rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hftools.errors import UserError
from hftools.files.table import Row, Table, file_error, shown
from hftools.files.text_files import MAX_ROW_CHARACTERS, read_chunks, read_lines, row_too_long

_DECODER = json.JSONDecoder(
    strict=False,
    # NaN is how some writers spell a missing value. It is not JSON, so it must not reach our output.
    parse_constant=lambda name: None,
    # A long id with ".0" after it would lose digits as a float.
    parse_float=lambda digits: int(digits[:-2]) if len(digits) > 17 and digits.endswith(".0") else float(digits),
)
_BETWEEN_ROWS = re.compile(r"[\s,]*")


def read_json_lines(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path), 1):
            if line.strip():
                try:
                    value = _DECODER.decode(line)
                except (ValueError, RecursionError) as error:
                    raise _invalid(path, number, error) from None
                yield _row(path, number, value)

    return Table(path, [], rows())


def read_json(path: Path) -> Table:
    values = _stream_values(path)
    first = list(islice(values, 2))
    rows = _unwrap(first[0]) if len(first) == 1 else chain(first, values)
    return Table(path, [], (_row(path, number, value) for number, value in enumerate(rows, 1)))


def _stream_values(path: Path) -> Iterator[Any]:
    """The items of a list, or values that follow one another, without holding the whole file."""
    chunks = read_chunks(path)
    text = next((chunk.lstrip() for chunk in chunks if chunk.strip()), "")
    in_list = text.startswith("[")
    position, number = int(in_list), 1
    while True:
        position = _BETWEEN_ROWS.match(text, position).end()  # type: ignore[union-attr]
        if in_list and text.startswith("]", position):
            in_list, position = False, position + 1
            continue
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            # The value may only be cut off by the end of the chunk.
            text, position = text[position:], 0
            if len(text) > MAX_ROW_CHARACTERS:
                raise row_too_long(path, number) from None
            if more := next(chunks, ""):
                text += more
            elif text or in_list:
                raise _invalid(path, number, error) from None
            else:
                return
        else:
            yield value
            number += 1


def _unwrap(document: Any) -> list[Any]:
    """The rows of a lone object: its one list of rows, its columns as pandas writes them, or the object itself."""
    if not isinstance(document, dict) or isinstance(document.get("text"), str) or "tokens" in document:
        return [document]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if parts and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if not all(key.isdigit() for key in parts[0]):
            return [{"id": key, **part} for key, part in document.items()]
        parts = [[part[key] for key in parts[0]] for part in parts]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
    return [document]


def _row(path: Path, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    if isinstance(value, str):
        return Row(number, {"text": value})
    raise file_error(path, f'expected an object such as {{"text": "..."}}, but found {shown(value)}.', number)


def _invalid(path: Path, number: int, error: Exception) -> UserError:
    message = f"this is not valid JSON ({getattr(error, 'msg', error)}). Expected an object a line, or a list in .json."
    return file_error(path, message, number)
