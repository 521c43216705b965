"""CoNLL files: a word and its tag a line, with an empty line after each sentence."""

import re
from collections.abc import Iterator
from pathlib import Path

from hftools.files.table import Row, Table, file_error, shown

SUFFIXES = (".conll", ".bio", ".iob")

_REMARK = re.compile(r"# \S+ ")


def looks_like_conll(head: list[str], tag: re.Pattern[str]) -> bool:
    rows = [line.split() for line in head if not _is_skipped(line, tag)]
    tagged = all(len(cells) > 1 and tag.fullmatch(cells[-1]) for cells in rows)
    return len(rows) > 1 and tagged and any(cells[-1] == "O" for cells in rows)


def read_conll(path: Path, lines: Iterator[str], tag: re.Pattern[str]) -> Table:
    """The first and last cell of each line. The gaps that empty lines leave in the numbers part the sentences."""

    def rows() -> Iterator[Row]:
        width = 0
        for number, line in enumerate(lines, 1):
            if _is_skipped(line, tag):
                continue
            cells = line.strip().split("\t" if "\t" in line.strip() else None)
            width = width or len(cells)
            if len(cells) != width:
                message = f"expected {width} cells, from the word to its tag, but found {shown(line)}."
                raise file_error(path, message, number)
            yield Row(number, {"word": cells[0], "tag": cells[-1] if width > 1 else None})

    return Table(path, ["word", "tag"], rows())


def _is_skipped(line: str, tag: re.Pattern[str]) -> bool:
    is_remark = _REMARK.match(line) and not tag.fullmatch(line.split()[-1])
    return not line.strip() or line.startswith("-DOCSTART-") or bool(is_remark)
