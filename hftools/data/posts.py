"""The posts in a table, whether it has a post or a word in each row."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hftools.data import columns
from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.data.tables import read_table
from hftools.files.options import TableOptions
from hftools.files.table import Row, Table, as_text, is_blank, shown

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Post(NamedTuple):
    """`columns` is the input row as it was, and `row` is its number for messages."""

    id: str
    text: str
    columns: dict[str, Any]
    row: int = 0


def read_posts(path: Path | str, options: TableOptions = TableOptions()) -> Iterator[Post]:
    """Stream a file's posts. A missing file or an unclear layout is refused before the first is asked for."""
    table = read_table(path, options)
    return table_posts(*post_table(table, options.text_column)) if table.head else iter(())


def post_table(table: Table, text_column: str | None) -> tuple[Table, str]:
    """The table with one post in each row, and the column that holds it."""
    word = next(iter(table.named(("word", "token"))), None)
    sentence = [column for column in table.named((*columns.SENTENCE_ID, "id")) if _holds_ids(table, column)]
    prose = set(table.named(columns.TEXT)) - set(sentence)
    is_text = table.require(text_column, "--text_column") == word if text_column and word else not prose
    if word and is_text and (sentence or table.named((*columns.TAGS, "label"))):
        rows = _join_words(table, word, next(iter(sentence), None))
        return Table(table.path, [], rows, table.class_names), "text"
    if "data" in table.columns and not prose and all(isinstance(cell, dict) for cell in table.sample("data")):
        # Label Studio nests the columns that were imported into it.
        rows = (Row(number, {**values, **(values.get("data") or {})}) for number, values in table.rows)
        table = Table(table.path, [], rows)
    return table, columns.find_text_column(table, text_column)


def table_posts(table: Table, text_column: str) -> Iterator[Post]:
    id_column = next(iter(table.named(columns.ID)), "")
    holds_tokens = text_column in table.named(columns.TOKENS)
    for index, (number, values) in enumerate(table.rows):
        if text_column not in values:
            raise table.error(f"expected the field {text_column!r}, as in the other rows. Add it.", number)
        cell = (as_list(values[text_column]) if holds_tokens else None) or values[text_column]
        if isinstance(cell, dict | bytes):
            raise table.error(f"expected a text in {text_column!r}, but found {shown(cell)}.", number)
        text = " ".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)
        if len(text) > MAX_POST_CHARACTERS:
            message = f"a post may have {MAX_POST_CHARACTERS:,} characters, and this has {len(text):,}. Split it."
            raise table.error(message, number)
        identifier = as_text(values.get(id_column)).strip() if id_column else ""
        yield Post(well_formed(identifier) or str(index), well_formed(text), values, number)


def well_formed(text: str) -> str:
    """The text with U+FFFD for each half of an emoji that was cut in two, which tokenizers and Arrow refuse."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def as_list(cell: Any) -> list[Any] | None:
    """The list that a cell holds, as itself or written out by JSON or Python."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                cell = parse(cell.strip())
                break
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell if isinstance(cell, list) else None


def _holds_ids(table: Table, column: str) -> bool:
    """Whether a column numbers sentences, which a column that numbers the words or spells out the text does not."""
    cells = [as_text(cell) for cell in table.sample(column)]
    if column in table.named(["id"]):
        return len(set(cells)) < len(cells) and cells[:2] != ["1", "2"]
    return column not in table.named(columns.TEXT) or all(len(cell.split()) <= 2 for cell in cells)


def _join_words(table: Table, word: str, sentence: str | None) -> Iterator[Row]:
    """A row for each sentence, with its other cells in lists. Without sentence ids, an empty row ends one."""
    others = [column for column in table.columns if column and column != sentence]

    def joined(rows: list[Row]) -> Row:
        values = {column: [row.values.get(column) for row in rows] for column in others}
        text = " ".join(map(as_text, values[word]))
        return Row(
            rows[0].number, {**({sentence: rows[0].values[sentence]} if sentence else {}), **values, "text": text}
        )

    rows: list[Row] = []
    for row in table.rows:
        if sentence:
            # Some files give the id only beside a sentence's first word.
            cell = row.values.setdefault(sentence, None)
            ends = rows and not is_blank(cell) and cell != rows[0].values[sentence]
        else:
            ends = rows and row.number > rows[-1].number + 1
        if ends:
            yield joined(rows)
            rows = []
        rows.append(row)
        if 2 * len(rows) > MAX_POST_CHARACTERS:
            raise table.error("this sentence does not end. Add a sentence_id column or empty rows.", rows[0].number)
    if rows:
        yield joined(rows)
