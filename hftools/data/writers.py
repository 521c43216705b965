"""Predictions, written row by row as a table or in a shared task's layout."""

import codecs
import csv
import gzip
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, BinaryIO

from hftools.data.posts import Post, well_formed
from hftools.data.spans import spans_to_offsets, spans_to_tags, split_words
from hftools.errors import UserError
from hftools.files.atomic import atomic_file

Results = Iterable[tuple[Post, dict[str, Any]]]
Record = dict[str, Any]

_SUFFIXES = {".ndjson": "jsonl", ".conll": "bio", "": "jsonl"}
# The rows that fix the columns of a table. JSON input may bring new ones at any time.
_BATCH_ROWS = 2000
_FORMULA = re.compile(r"(?![+-]?[\d.]+([eE][+-]?\d+)?\Z)([\t\r]|\s*[=+\-@＝＋－＠])")
_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def write_predictions(results: Results, output: Path | None, format: str | None = None) -> int:
    """Write each post with its prediction, to standard output if there is no path, and count them."""
    write = _WRITERS[output_format(output, format)]
    written = count()
    with ExitStack() as stack:
        file: Any = stack.enter_context(atomic_file(output)) if output else sys.stdout.buffer
        stack.callback(file.flush)
        if output and output.suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file))
        write((result for result, _ in zip(results, written, strict=False)), file)
    return next(written)


def output_format(output: Path | None, format: str | None) -> str:
    """The format that was asked for, or else the one that the file's name implies."""
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
    chosen = format or _SUFFIXES.get(suffix, suffix[1:])
    if chosen not in FORMATS:
        raise UserError(
            f"Cannot write {chosen!r} files. Name the output .jsonl, or pass --format: {', '.join(FORMATS)}."
        )
    if chosen == "parquet" and not output:
        raise UserError("Parquet is not text, so it needs a file. Pass --output.")
    return chosen


def _write_jsonl(results: Results, file: BinaryIO) -> None:
    for post, result in results:
        # The escape of a lone surrogate is the same in Python and in JSON.
        file.write(f"{_to_json(_record(post, result))}\n".encode(errors="backslashreplace"))


def _write_delimited(results: Results, file: BinaryIO, separator: str) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"), delimiter=separator)
    records = (_record(post, _spread_scores(result)) for post, result in results)
    for index, (columns, batch) in enumerate(_batches(records)):
        if index == 0:
            writer.writerow(map(_spreadsheet_cell, columns))
        writer.writerows([_spreadsheet_cell(record.get(column)) for column in columns] for record in batch)


def _write_parquet(results: Results, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    batches = _batches(_record(post, result) for post, result in results)
    columns, first = next(batches, ([], []))
    schema = pa.schema([(well_formed(name), _arrow_type(name, [row.get(name) for row in first])) for name in columns])
    with ParquetWriter(file, schema) as writer:
        for _, batch in chain([(columns, first)], batches):
            arrays = [
                _arrow_array(name, [record.get(name) for record in batch], kind)
                for name, kind in zip(columns, schema.types, strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))


def _write_hasoc(results: Results, file: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n")
    writer.writerow(["id", "label"])
    for post, result in results:
        if not isinstance(result.get("prediction"), str):
            raise UserError(
                "A HASOC submission has one label a post, which this model does not give. Use jsonl or csv."
            )
        writer.writerow([_spreadsheet_cell(post.id), _spreadsheet_cell(result["prediction"])])


def _write_bio(results: Results, file: BinaryIO) -> None:
    for post, result in results:
        words = split_words(post.text)
        tags = spans_to_tags(words, _spans(result))
        lines = [f"{post.text[start:end]}\t{tag}\n" for (start, end), tag in zip(words, tags, strict=True)]
        file.write(f"{''.join(lines)}\n".encode())


def _write_semeval(results: Results, file: BinaryIO) -> None:
    for index, (_, result) in enumerate(results):
        file.write(f"{index}\t{spans_to_offsets(_spans(result))}\n".encode())


_WRITERS: dict[str, Callable[[Results, BinaryIO], None]] = {
    "jsonl": _write_jsonl,
    "csv": lambda results, file: _write_delimited(results, file, ","),
    "tsv": lambda results, file: _write_delimited(results, file, "\t"),
    "parquet": _write_parquet,
    "hasoc": _write_hasoc,
    "bio": _write_bio,
    "semeval": _write_semeval,
}
FORMATS = tuple(_WRITERS)


def _record(post: Post, result: Record) -> Record:
    """The input row and then the result. An input column that has a result's name moves to `input_NAME`."""
    if result.keys().isdisjoint(post.columns):
        return post.columns | result

    def moved(name: str) -> str:
        while name in result or name in post.columns:
            name = f"input_{name}"
        return name

    return {moved(name) if name in result else name: value for name, value in post.columns.items()} | result


def _spread_scores(result: Record) -> Record:
    """A column for each label's score, so that a spreadsheet can sort by it."""
    spread = result | {f"score_{label}": score for label, score in result.get("scores", {}).items()}
    spread.pop("scores", None)
    return spread


def _batches(records: Iterator[Record]) -> Iterator[tuple[list[str], list[Record]]]:
    columns: list[str] = []
    while batch := list(islice(records, _BATCH_ROWS)):
        names = dict.fromkeys(chain.from_iterable(batch))
        columns = columns or list(names)
        if late := sorted(names.keys() - set(columns)):
            raise UserError(f"The field {late[0]!r} is in none of the first {_BATCH_ROWS:,} rows. Write JSON Lines.")
        yield columns, batch


def _spreadsheet_cell(value: Any) -> Any:
    """The value, behind an apostrophe if a spreadsheet would run it as a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return _to_json(value) if isinstance(value, list | dict) else value


def _string_cell(value: Any) -> str | None:
    return None if value is None else well_formed(_to_json(value) if isinstance(value, list | dict) else str(value))


def _arrow_type(name: str, cells: list[Any]) -> Any:
    """A type that will suit later rows too: text for a column that is empty, mixed, nested or beyond 64 bits."""
    import pyarrow as pa

    if name == "prediction" and isinstance(cells[0], list):
        return pa.list_(pa.string())
    if name == "spans" and all(
        isinstance(cell, list) and all(_is_result_span(span) for span in cell) for cell in cells
    ):
        text, number = pa.string(), pa.int64()
        return pa.list_(pa.struct({"start": number, "end": number, "text": text, "label": text, "score": pa.float64()}))
    try:
        kind = pa.array(cells).type
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):
        return pa.string()
    return pa.string() if pa.types.is_null(kind) or (pa.types.is_nested(kind) and name != "scores") else kind


def _arrow_array(name: str, cells: list[Any], kind: Any) -> Any:
    import pyarrow as pa

    if kind == pa.string():
        return pa.array(map(_string_cell, cells), kind)
    try:
        # Told that a column holds integers, Arrow would cut 1.5 to 1. A cast refuses to.
        return pa.array(cells).cast(kind) if pa.types.is_integer(kind) else pa.array(cells, kind)
    except (pa.ArrowException, OverflowError):
        raise UserError(f"The column {name!r} changes its type midway. Write JSON Lines or CSV.") from None


def _is_result_span(span: Any) -> bool:
    return isinstance(span, dict) and span.keys() == {"start", "end", "text", "label", "score"}


def _spans(result: Record) -> Any:
    if "spans" not in result:
        raise UserError("BIO and SemEval files hold spans, and this model is a classifier. Use jsonl, csv or hasoc.")
    return result["spans"]
