"""Any file that users bring, read as a table."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from hftools.data.spans import OUTSIDE, TAG
from hftools.files.binary_files import read_parquet, read_workbook
from hftools.files.delimited import find_dialect, read_delimited
from hftools.files.grids import HEADER_SEARCH_ROWS
from hftools.files.json_files import read_json, read_json_lines
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.table import Row, Table, file_error, shown
from hftools.files.text_files import STDIN, read_lines

_UNREADABLE = (".xls", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".pkl", ".pickle", ".pdf", ".docx")
_CONLL_REMARK = re.compile(r"-DOCSTART-|# \S+ ")


def open_table(path: Path | str | InMemory, options: TableOptions) -> Table:
    table = _open(path, options.text_column)
    table.options = options
    return table


def _open(path: Path | str | InMemory, text_column: str | None) -> Table:
    if isinstance(path, InMemory):
        return path.table()
    path = Path(path)
    if path == STDIN:
        return _read_plain(path, read_lines(path))
    if path.is_dir() or not path.exists():
        raise file_error(path, f"expected a file, but {'this is a folder' if path.is_dir() else 'there is none'}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREADABLE:
        raise file_error(path, f"{suffix} files cannot be read. Use CSV, TSV, xlsx, JSON, JSON Lines or Parquet.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return read_workbook(path, text_column)
    if suffix == ".parquet":
        return read_parquet(path)
    if suffix in (".jsonl", ".ndjson"):
        return read_json_lines(path)
    if suffix == ".json":
        return read_json(path)
    return _read_text(path, suffix, text_column)


def _read_text(path: Path, suffix: str, text_column: str | None) -> Table:
    lines = read_lines(path)
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    lines = chain(head, lines)
    if suffix in (".conll", ".bio", ".iob") or (suffix != ".csv" and _looks_like_conll(head)):
        return Table(path, ["word", "tag"], _conll_rows(path, lines))
    dialect = find_dialect(head, text_column)
    # Excel saves tables as .txt too. A post such as "text, please" is not taken for their header.
    needed_names = 1 if dialect.separator == "\t" else 2
    has_header = dialect.header_line == 1 and len(dialect.header) > 1 and dialect.familiar_names >= needed_names
    has_header |= dialect.separator == "\t" and dialect.familiar_names > 1
    return (
        read_delimited(path, lines, dialect) if suffix in (".csv", ".tsv") or has_header else _read_plain(path, lines)
    )


def _read_plain(path: Path, lines: Iterator[str]) -> Table:
    return Table(path, ["text"], (Row(number, {"text": line.rstrip("\r")}) for number, line in enumerate(lines, 1)))


def _looks_like_conll(head: list[str]) -> bool:
    rows = [line.split() for line in head if line.strip() and not _is_remark(line)]
    tagged = all(len(cells) > 1 and TAG.fullmatch(cells[-1]) for cells in rows)
    return len(rows) > 1 and tagged and any(cells[-1] == OUTSIDE for cells in rows)


def _is_remark(line: str) -> bool:
    return line.startswith("-DOCSTART-") or bool(_CONLL_REMARK.match(line) and not TAG.fullmatch(line.split()[-1]))


def _conll_rows(path: Path, lines: Iterator[str]) -> Iterator[Row]:
    """The first and last cell of each line. The gaps that empty lines leave in the numbers part the sentences."""
    width = 0
    for number, line in enumerate(lines, 1):
        if not line.strip() or _is_remark(line):
            continue
        cells = line.strip().split("\t" if "\t" in line.strip() else None)
        width = width or len(cells)
        if len(cells) != width:
            raise file_error(
                path, f"expected {width} cells, from the word to its tag, but found {shown(line)}.", number
            )
        yield Row(number, {"word": cells[0], "tag": cells[-1] if width > 1 else None})
