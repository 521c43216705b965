"""Any file that users bring, read as a table."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from hftools.files import conll
from hftools.files.delimited import declared_layout, find_layout, is_tabbed, read_delimited
from hftools.files.json_files import read_json, read_json_lines
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.parquet import read_parquet
from hftools.files.table import HEAD_ROWS, Row, Table, file_error, listed, shown
from hftools.files.text_files import STDIN, read_lines
from hftools.files.vocabulary import Vocabulary
from hftools.files.workbooks import read_workbook

_UNREADABLE = (".xls", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".pkl", ".pickle", ".pdf", ".docx")
_SELF_NAMING = (".parquet", ".json", ".jsonl", ".ndjson", *conll.SUFFIXES)
# One word parted from the start or the end of a line, as prose seldom is.
_OUTER_CELL = re.compile(r"^[\w-]+[,;|]\S|[,;|]([\w-]+| [A-Z]+)$")


def open_table(source: Path | str | InMemory, options: TableOptions, vocabulary: Vocabulary) -> Table:
    """Stream all the rows of a file, by its suffix. `-` is standard input."""
    if isinstance(source, InMemory):
        table = source.table(options.column_names)
    else:
        path = Path(source)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        table = _read_file(path, suffix, options, vocabulary)
        if options.column_names and suffix in _SELF_NAMING:
            table.notes.append(f"{path.name} names its own columns, so --column_names does not apply to it.")
        is_familiar = vocabulary.text_names(table.columns) or vocabulary.other_names(table.columns)
        if table.head and not (is_familiar or options.column_names or suffix in _SELF_NAMING):
            advice = "If that row is a post, name the columns with --column_names."
            table.notes.append(f"{path.name}: took {listed(table.columns, 5)} as the header. {advice}")
    table.options = options
    return table


def _read_file(path: Path, suffix: str, options: TableOptions, vocabulary: Vocabulary) -> Table:
    if path != STDIN and (path.is_dir() or not path.exists()):
        raise file_error(path, f"expected a file, but {'this is a folder' if path.is_dir() else 'there is none'}.")
    if suffix in _UNREADABLE:
        raise file_error(path, f"{suffix} files cannot be read. Use CSV, TSV, xlsx, JSON, JSON Lines or Parquet.")
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, options.column_names, vocabulary)
    if suffix == ".parquet":
        return read_parquet(path)
    if suffix in (".jsonl", ".ndjson"):
        return read_json_lines(path, options.encoding)
    if suffix == ".json":
        return read_json(path, options.encoding, vocabulary)
    lines = read_lines(path, options.encoding)
    if suffix in conll.SUFFIXES:
        return conll.read_conll(path, lines, vocabulary.tag)
    return _read_text(path, suffix in (".csv", ".tsv"), lines, options.column_names, vocabulary)


def _read_text(
    path: Path, is_table: bool, lines: Iterator[str], names: tuple[str, ...], vocabulary: Vocabulary
) -> Table:
    """A table, words with their tags, or one text a line."""
    head = list(islice(lines, HEAD_ROWS))
    if names and (is_table or len(names) > 1):
        return read_delimited(path, head, lines, declared_layout(head, names))
    if head and not names and path != STDIN:
        if path.suffix.lower() != ".csv" and conll.looks_like_conll(head, vocabulary.tag):
            return conll.read_conll(path, chain(head, lines), vocabulary.tag)
        layout = find_layout(head, vocabulary)
        # "Like, comment, post" is a text. A header names the texts and something else, such as their ids.
        has_header = vocabulary.text_names(layout.header) and vocabulary.other_names(layout.header)
        if is_table or is_tabbed(head) or (has_header and (layout.separator == "\t" or not layout.titles)):
            return read_delimited(path, head, lines, layout)
        filled = [line for line in map(str.strip, head) if line]
        if len(filled) > 1 and all(map(_OUTER_CELL.search, filled)):
            message = (
                f"its lines, such as {shown(filled[0])}, may be posts or rows of a table with no header. Name the "
                "columns in order, as in --column_names text,label, or pass --column_names text for one post a line."
            )
            raise file_error(path, message)
    column = names[0] if names else "text"
    rows = (Row(number, {column: line.rstrip("\r")}) for number, line in enumerate(chain(head, lines), 1))
    return Table(path, [column], rows)
