"""JSON Lines, and JSON files that hold a list of rows."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hftools.errors import UserError
from hftools.files.table import Row, Table, file_error, listed, shown
from hftools.files.text_files import MAX_ROW_CHARACTERS, read_chunks, read_lines, row_too_long
from hftools.files.vocabulary import Vocabulary

_DECODER = json.JSONDecoder(
    strict=False,
    # NaN is how some writers spell a missing value. It is not JSON, so it must not reach our output.
    parse_constant=lambda name: None,
    # A long id with ".0" after it would lose digits as a float.
    parse_float=lambda digits: int(digits[:-2]) if len(digits) > 17 and digits.endswith(".0") else float(digits),
)
_BETWEEN_ROWS = re.compile(r"[\s,]*")


def read_json_lines(path: Path, encoding: str | None) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            if line.strip():
                try:
                    value = _DECODER.decode(line)
                except (ValueError, RecursionError) as error:
                    raise _invalid(path, number, error) from None
                yield _row(path, number, value)

    return Table(path, [], rows())


def read_json(path: Path, encoding: str | None, vocabulary: Vocabulary) -> Table:
    chunks = read_chunks(path, encoding)
    start = next((chunk.lstrip() for chunk in chunks if chunk.strip()), "")
    values = _stream_values(path, start, chunks)
    first, notes = list(islice(values, 2)), list[str]()
    is_lone_object = len(first) == 1 and start.startswith("{")
    rows = _unwrap(path, first[0], vocabulary, notes) if is_lone_object else chain(first, values)
    return Table(path, [], (_row(path, number, value) for number, value in enumerate(rows, 1)), notes=notes)


def _stream_values(path: Path, text: str, chunks: Iterator[str]) -> Iterator[Any]:
    """The items of a list, or values that follow one another, without holding the whole file."""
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
            # Reading more each time keeps a large value from being parsed again for every chunk.
            if more := "".join(islice(chunks, 1 + len(text) // 500_000)):
                text += more
            elif text or in_list:
                raise _invalid(path, number, error) from None
            else:
                return
        else:
            yield value
            number += 1


def _unwrap(path: Path, document: dict[str, Any], vocabulary: Vocabulary, notes: list[str]) -> list[Any]:
    """The rows of a lone object: itself, its columns, its rows by id, or its one list of rows."""
    parts = list(document.values())
    texts = [part for key, part in document.items() if vocabulary.text_names([key])]
    if not parts or "tokens" in document or any(isinstance(part, str) for part in texts):
        return [document]
    if all(isinstance(part, dict) for part in parts):
        by_index = not vocabulary.text_names(parts[0]) and all(key.isdigit() for key in parts[0])
        if not (texts or by_index):
            return [{"id": key, **part} for key, part in document.items()]
        index = dict.fromkeys(chain.from_iterable(parts))
        is_position = list(index) == list(map(str, range(len(index))))
        return [
            ({} if is_position else {"": key}) | {name: part.get(key) for name, part in document.items()}
            for key in index
        ]
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"} and _is_grid(document):
        return [dict(zip(map(str, document["columns"]), cells, strict=True)) for cells in document["data"]]
    lists = [key for key, part in document.items() if isinstance(part, list) and part and isinstance(part[0], dict)]
    are_columns = all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
    if are_columns and (not lists or any(not isinstance(cell, dict) for part in texts for cell in part[:1])):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if len(lists) > 1:
        message = f"expected one list of rows, but found several nested in {listed(lists)}. Save each as its own file."
        raise file_error(path, message)
    if lists and len(parts) > 1:
        others = [key for key in document if key != lists[0]]
        notes.append(f"{path.name}: read the rows in {lists[0]!r}, and not the fields {listed(others)}.")
    return document[lists[0]] if lists else [document]


def _is_grid(document: dict[str, Any]) -> bool:
    """Whether the object is as pandas writes with orient="split"."""
    columns, rows = document["columns"], document["data"]
    are_lists = isinstance(columns, list) and isinstance(rows, list)
    return are_lists and all(isinstance(cells, list) and len(cells) == len(columns) for cells in rows)


def _row(path: Path, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    if isinstance(value, str):
        return Row(number, {"text": value})
    raise file_error(path, f'expected an object such as {{"text": "..."}}, but found {shown(value)}.', number)


def _invalid(path: Path, number: int, error: Exception) -> UserError:
    message = f"this is not valid JSON ({getattr(error, 'msg', error)}). Expected an object a line, or a list in .json."
    return file_error(path, message, number)
