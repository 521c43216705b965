"""Predictions, written row by row as a table or in a shared task's layout."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from hftools.data.posts import Post
from hftools.data.spans import spans_to_offsets, spans_to_tags, split_words
from hftools.errors import UserError
from hftools.files.formulas import guarded
from hftools.files.table import shown
from hftools.files.writing import Record, output_file, write_delimited, write_json_lines, write_parquet

Results = Iterable[tuple[Post, dict[str, Any]]]

_SUFFIXES = {".ndjson": "jsonl", ".conll": "bio", "": "jsonl"}
# A spreadsheet may misread such an id, but it cannot call anything.
_INERT_ID = re.compile(r"[\w.+@-]+")


def write_predictions(results: Results, output: Path | None, format: str | None = None) -> int:
    """Write each post with its prediction, to standard output if there is no path, and count them."""
    write = _WRITERS[output_format(output, format)]
    written = count()
    with output_file(output) as file:
        write((result for result, _ in zip(results, written, strict=False)), file)
    return next(written)


def output_format(output: Path | None, format: str | None, tables_only: bool = False) -> str:
    """The format asked for, or else that of the file's name. `tables_only` is for commands with no --format."""
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
    chosen = format or _SUFFIXES.get(suffix, suffix[1:])
    if chosen not in (("jsonl", "csv", "tsv", "parquet") if tables_only else FORMATS):
        others = ".csv, .tsv or .parquet" if tables_only else f"or pass --format: {', '.join(FORMATS)}"
        raise UserError(f"Cannot write {chosen!r} files. Name the output .jsonl, {others}.")
    if chosen == "parquet" and not output:
        raise UserError("Parquet is not text, so it needs a file. Pass --output.")
    return chosen


def _write_hasoc(results: Results, file: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n")
    writer.writerow(["id", "label"])
    for post, result in results:
        if not isinstance(result.get("prediction"), str):
            raise UserError(
                "A HASOC submission has one label a post, which this model does not give. Use jsonl or csv."
            )
        if guarded(post.id) != post.id and not _INERT_ID.fullmatch(post.id):
            raise UserError(
                f"Row {post.row}: a submission keeps ids exact, and a spreadsheet would run {shown(post.id)} "
                "as a formula. Pass another --id_column, or write jsonl."
            )
        writer.writerow([post.id, guarded(result["prediction"])])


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
    "jsonl": lambda results, file: write_json_lines(_records(results), file),
    "csv": lambda results, file: write_delimited(_flat_records(results), file, ","),
    "tsv": lambda results, file: write_delimited(_flat_records(results), file, "\t"),
    "parquet": lambda results, file: write_parquet(_records(results), file, _result_type),
    "hasoc": _write_hasoc,
    "bio": _write_bio,
    "semeval": _write_semeval,
}
FORMATS = tuple(_WRITERS)


def _records(results: Results) -> Iterator[Record]:
    return (_record(post, result) for post, result in results)


def _flat_records(results: Results) -> Iterator[Record]:
    return (_record(post, _spread_scores(result)) for post, result in results)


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


def _result_type(name: str, cells: list[Any]) -> Any:
    """The Arrow type of a nested result, which its first rows may not show."""
    import pyarrow as pa

    if name == "prediction" and isinstance(cells[0], list):
        return pa.list_(pa.string())
    if name == "spans" and all(
        isinstance(cell, list) and all(_is_result_span(span) for span in cell) for cell in cells
    ):
        text, number = pa.string(), pa.int64()
        return pa.list_(pa.struct({"start": number, "end": number, "text": text, "label": text, "score": pa.float64()}))
    if name == "scores" and all(isinstance(cell, dict) and cell for cell in cells):
        kind = pa.struct(dict.fromkeys(cells[0], pa.float64()))
        return kind if all(isinstance(score, float) for cell in cells for score in cell.values()) else None
    return None


def _is_result_span(span: Any) -> bool:
    return isinstance(span, dict) and span.keys() == {"start", "end", "text", "label", "score"}


def _spans(result: Record) -> Any:
    if "spans" not in result:
        raise UserError("BIO and SemEval files hold spans, and this model is a classifier. Use jsonl, csv or hasoc.")
    return result["spans"]
