"""The posts in a table, whether it has a post or a word in each row."""

import ast
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hftools.data import columns
from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.data.spans import TAG
from hftools.data.tables import read_table
from hftools.files.options import TableOptions
from hftools.files.table import Row, Table, as_text, is_blank, shown, well_formed

# Spans and tokens have a text too. They differ from replies by their place in the post.
_OFFSET_FIELDS = ("start", "start_offset", "begin", "offset", "indices")
_REPLY_FIELDS = ("replies", "comments")


class Post(NamedTuple):
    """`id` is the position in a file with no id column. `columns` is the input row as it was, and `row` its number."""

    id: str
    text: str
    columns: dict[str, Any]
    row: int = 0


def read_posts(
    path: Path | str,
    options: TableOptions = TableOptions(),
    *,
    need_ids: bool = False,
    tell: Callable[[str], None] = lambda note: None,
) -> Iterator[Post]:
    """Stream a file's posts. A missing file or an unclear layout is refused before the first is asked for.

    `need_ids` is for a submission, whose ids must be the file's. `tell` hears the columns used, and what was skipped.
    """
    table = read_table(path, options)
    if not table.head and len(table.columns) < 2 and not table.notes:
        return iter(())
    table, text_column = post_table(table, options.text_column)
    id_column = columns.find_id_column(table)
    if need_ids and id_column is None and (possible := columns.possible_id_columns(table, text_column)):
        raise table.error(
            "a submission needs the file's own ids, and no column has a familiar name for them. "
            f"Name it, as in --id_column {possible[0]!r}, or add a column named id.{table.preview()}"
        )
    ids = f", ids in {id_column!r}" if id_column is not None else ", numbered from 0" if need_ids else ""
    tell(f"{table.path.name}: posts in {text_column!r}{ids}.")

    def posts() -> Iterator[Post]:
        for post in table_posts(table, text_column):
            if need_ids and not post.id:
                raise table.error(f"expected an id in {id_column!r}, but it is blank. Fill it in.", post.row)
            yield post
        for note in table.notes:
            tell(note)

    return posts()


def post_table(table: Table, text_column: str | None) -> tuple[Table, str]:
    """The table with one post in each row, and the column that holds it."""
    word = next(iter(table.named(("word", "token"))), None)
    if not word:
        return table, columns.find_text_column(table, text_column)
    sentence = [column for column in table.named((*columns.SENTENCE_ID, "id")) if _holds_ids(table, column)]
    others = [column for column in table.columns if column not in sentence]
    if text_column:
        joins = table.require(text_column, "--text_column") == word and (sentence or _holds_tags(table))
    else:
        prose = any(columns.holds_prose(table, column) for column in others if column != word)
        joins = not set(table.named(columns.TEXT)) & set(others) and (_holds_tags(table) or (sentence and not prose))
    if joins:
        return table.with_rows(_join_words(table, word, next(iter(sentence), None))), "text"
    return table, columns.find_text_column(table, text_column)


def table_posts(table: Table, text_column: str) -> Iterator[Post]:
    id_column = columns.find_id_column(table)
    holds_tokens = text_column in table.named(columns.TOKENS)
    nested: set[str] = set()
    for index, (number, values) in enumerate(table.rows):
        if text_column not in values:
            raise table.error(f"expected the field {text_column!r}, as in the other rows. Add it.", number)
        if not {list, dict}.isdisjoint(map(type, values.values())):
            _report_nested(table, Row(number, values), text_column, nested)
        text = (as_list(values[text_column]) if holds_tokens else None) or values[text_column]
        if not isinstance(text, str):
            parts = text if isinstance(text, list) else [text]
            if any(isinstance(part, dict | bytes) for part in parts):
                raise table.error(f"expected a text in {text_column!r}, but found nested data: {shown(text)}.", number)
            text = " ".join(map(as_text, parts))
        if len(text) > MAX_POST_CHARACTERS:
            message = f"a post may have {MAX_POST_CHARACTERS:,} characters, and this has {len(text):,}. Split it."
            raise table.error(message, number)
        identifier = str(index) if id_column is None else well_formed(as_text(values.get(id_column)).strip())
        yield Post(identifier, well_formed(text), values, number)


def as_list(cell: Any) -> list[Any] | None:
    """The list that a cell holds, as itself or written out by JSON or Python."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                cell = parse(cell.strip())
                break
            except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
                continue
    return cell if isinstance(cell, list) else None


def _report_nested(table: Table, row: Row, text_column: str, noted: set[str]) -> None:
    """Refuse a list of further posts. A field that only may hold some, such as a quoted tweet, gets one note."""
    for field, cell in row.values.items():
        if not (isinstance(cell, list | dict) and cell) or field == text_column:
            continue
        item = cell[0] if isinstance(cell, list) else cell
        if isinstance(item, dict):
            has_text = any(isinstance(item.get(name), str) for name in (text_column, *columns.TEXT))
            # The field that the post itself came from holds no further one.
            is_own = item is cell and item.get(text_column) == row.values[text_column]
            found = has_text and not is_own and item.keys().isdisjoint(_OFFSET_FIELDS)
            if found and item is not cell and not table.options.text_column:
                message = (
                    f"expected one post in each row, but more are nested in {field!r}. Give each a row of its own, "
                    f"or pass --text_column {text_column!r} to read the outer posts alone."
                )
                raise table.error(message, row.number)
        else:
            found = isinstance(item, str) and (field in _REPLY_FIELDS or item.count(" ") > 1)
        if found and field not in noted:
            noted.add(field)
            table.notes.append(f"{table.path.name}: read the outer posts alone, and not the texts nested in {field!r}.")


def _holds_tags(table: Table) -> bool:
    """Whether a column has a tag such as B-HATE for most words. A CoNLL file without tags has an empty one."""
    for column in table.named((*columns.TAGS, "label")):
        tags = [bool(TAG.fullmatch(as_text(cell).strip())) for cell in table.sample(column)]
        if 2 * sum(tags) > len(tags) or "O" in table.class_names.get(column, ()) or (column == "tag" and not tags):
            return True
    return False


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
