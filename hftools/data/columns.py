"""What columns are usually called, and which of a table's holds the posts."""

from collections.abc import Sequence
from typing import Any

from hftools.data.labels import label_key
from hftools.files.table import Table, as_text, listed

TEXT = (
    *("text", "tweet", "tweet_text", "full_text", "comment_text", "test_case"),
    *("comment", "content", "sentence", "post", "message", "body"),
)
TOKENS = ("tokens", "words", "post_tokens", "word", "token")
SENTENCE_ID = ("sentence_id", "sentence #", "sentence_no", "sentence_idx", "sent_id", "sentence")
ID = ("_id", "text_id", "tweet_id", "id", "case_id", "comment_id", "post_id", *SENTENCE_ID[:-1])
TAGS = ("tags", "tag", "ner_tags", "bio", "bio_tags")
_BESIDE_TEXT = (*TAGS, "label", "labels", "class", "category", "target", "task_1", "task_2", "subtask_a", "spans")

_FAMILIAR = frozenset(map(label_key, (*TEXT, *TOKENS, *ID, *_BESIDE_TEXT)))


def count_familiar(cells: Sequence[Any], text_column: str | None = None) -> int:
    """How many of a row's cells read like column names."""
    keys = {label_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 100}
    return len(keys & (_FAMILIAR | {label_key(text_column or "text")}))


def find_text_column(table: Table, requested: str | None) -> str:
    if requested:
        return table.require(requested, "--text_column")
    named = table.named(TEXT[:1]) or table.named(TEXT) or table.named(TOKENS[:3])
    if len(named) == 1:
        return named[0]
    prose = [column for column in named or table.columns if _holds_prose(table, column)]
    if not named and _lacks_header(table, prose):
        raise table.error(
            f"expected familiar column names, but found {listed(table.columns)}, which may be data. Add a header "
            "such as text,label. If it is the header, pass --text_column; for one post a line, name the file .txt."
        )
    if len(prose) != 1:
        raise table.error(f"cannot tell which column holds the posts. Pass --text_column: {listed(table.columns)}.")
    return prose[0]


def _holds_prose(table: Table, column: str) -> bool:
    cells = table.sample(column)
    sentences = [cell for cell in cells if isinstance(cell, str) and " " in cell.strip() and not cell[:4].isdigit()]
    return 2 * len(sentences) > len(cells) and 3 * len(set(sentences)) > len(sentences)


def _lacks_header(table: Table, prose: list[str]) -> bool:
    """Whether the supposed names are a number, a sentence, or a value that their own column repeats."""
    return (
        len(table.columns) == 1
        or any(column.isdigit() or column in map(as_text, table.sample(column)) for column in table.columns)
        or any(len(column.split()) > 2 for column in prose)
    )
