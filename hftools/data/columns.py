"""What columns are usually called, and which of a table's holds the posts."""

from hftools.files.table import Table, as_text

TEXT = (
    *("text", "tweet", "tweet_text", "full_text", "comment_text", "test_case"),
    *("comment", "content", "sentence", "post", "message", "body"),
)
TOKENS = ("tokens", "words", "post_tokens", "word", "token")
SENTENCE_ID = ("sentence_id", "sentence #", "sentence_no", "sentence_idx", "sent_id", "sentence")
ID = ("_id", "text_id", "tweet_id", "id", "case_id", "comment_id", "post_id", *SENTENCE_ID[:-1])
TAGS = ("tags", "tag", "ner_tags", "bio", "bio_tags")
BESIDE_TEXT = (*TAGS, "label", "labels", "class", "category", "target", "task_1", "task_2", "subtask_a", "spans")


def find_text_column(table: Table, requested: str | None) -> str:
    """The column that was asked for, else the one with a familiar name, else the one that holds prose."""
    if requested:
        return table.require(requested, "--text_column")
    named = table.named(TEXT[:1]) or table.named(TEXT) or table.named(TOKENS[:3])
    if len(named) > 1:
        named = [column for column in named if holds_prose(table, column)] or named
    candidates = named or [column for column in table.columns if holds_prose(table, column)]
    if table.options.column_names:
        candidates = table.columns if len(table.columns) == 1 else candidates
    elif _may_lack_header(table, named, candidates):
        raise table.error(
            "expected a header, but the first row may be data or a title. If there is no header, name the columns "
            f"in order, as in --column_names {_example_names(table)}. If this is the header, pass "
            "--text_column. Delete a title; for one post a line, use a .txt file with --column_names text."
            + table.preview()
        )
    if len(candidates) != 1:
        raise table.error(f"cannot tell which column holds the posts. Pass --text_column with one.{table.preview()}")
    return candidates[0]


def find_id_column(table: Table) -> str | None:
    if table.options.id_column is not None:
        return table.require(table.options.id_column, "--id_column")
    return next(iter(table.named(ID)), None)


def possible_id_columns(table: Table, text_column: str) -> list[str]:
    """The columns, whatever their names, in which no value repeats."""
    samples = {column: list(map(as_text, table.sample(column))) for column in table.columns if column != text_column}
    return [column for column, cells in samples.items() if 0 < len(cells) == len(set(cells))]


def holds_prose(table: Table, column: str) -> bool:
    cells = table.sample(column)
    sentences = [cell for cell in cells if isinstance(cell, str) and " " in cell.strip() and not cell[:4].isdigit()]
    return 2 * len(sentences) > len(cells) and 3 * len(set(sentences)) > len(sentences)


def _may_lack_header(table: Table, named: list[str], candidates: list[str]) -> bool:
    """Whether the supposed names include a number, a sentence, HOF or NOT, or a value that their column repeats."""
    repeated = [column for column in table.columns if column in map(as_text, table.sample(column))]
    if named:
        return named[0] in repeated and not holds_prose(table, named[0]) and not table.named(("text", *ID))
    if any({column, *map(as_text, table.sample(column))} == {"HOF", "NOT"} for column in table.columns):
        return True
    if repeated or len(table.columns) == 1 or any(column.isdigit() for column in table.columns):
        return True
    return any(" " in column for column in candidates) and not table.named((*ID, *BESIDE_TEXT))


def _example_names(table: Table) -> str:
    """Names that would read the file: the column with the longest cells is `text`."""

    def length(column: str) -> int:
        return sum(len(as_text(cell)) for cell in (column, *table.sample(column)))

    text = max(table.columns, key=length)
    return ",".join("text" if name == text else f"column_{place}" for place, name in enumerate(table.columns, 1))
