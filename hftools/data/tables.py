"""Files read as tables of posts."""

import re
from pathlib import Path

from hftools.data import columns
from hftools.data.spans import TAG
from hftools.files.formulas import without_guards
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.reading import open_table
from hftools.files.selection import keep_rows
from hftools.files.table import Row, Table
from hftools.files.vocabulary import Vocabulary

# The last column of what `hftools suggest` writes.
SUGGESTED_BY = "suggested_by"
_PREDICTED_SPANS = re.compile(r'\[\]|\[\{"start": .*"score": ', re.DOTALL)


def read_table(path: Path | str | InMemory, options: TableOptions = TableOptions()) -> Table:
    """Stream a file's rows; `-` is standard input. The table keeps `options`, and has `notes` once it is read."""
    text_names = [options.text_column] if options.text_column else [*columns.TEXT, *columns.TOKENS]
    vocabulary = Vocabulary(text_names, [*columns.ID, *columns.BESIDE_TEXT], TAG)
    table = open_table(path, options, vocabulary)
    if _is_our_spreadsheet(table):
        table = without_guards(table)
    return keep_rows(_unwrapped(table, vocabulary))


def _is_our_spreadsheet(table: Table) -> bool:
    """Whether it has the result columns of our CSV output. In any other file, an apostrophe is the post's own."""
    has_scores = any(column.startswith("score_") for column in table.columns) and "scores" not in table.columns
    is_delimited = not {".jsonl", ".ndjson", ".parquet"} & set(table.path.suffixes)
    if (has_scores and "prediction" in table.columns) or (is_delimited and SUGGESTED_BY in table.columns):
        return True
    spans = table.sample("spans")
    return bool(spans) and all(isinstance(cell, str) and _PREDICTED_SPANS.match(cell) for cell in spans)


def _unwrapped(table: Table, vocabulary: Vocabulary) -> Table:
    """Where the post is inside one field, as in Label Studio's `data`, that field's own fields become columns."""
    objects = {name: cells[0] for name in table.columns if (cells := table.sample(name)) and isinstance(cells[0], dict)}
    wrappers = [name for name, cell in objects.items() if vocabulary.text_names(cell)] or objects.keys() & {"data"}
    if len(wrappers) != 1 or vocabulary.text_names(name for name in table.columns if name not in objects):
        return table
    (wrapper,) = wrappers
    return table.with_rows(
        Row(number, values | inner if isinstance(inner := values.get(wrapper), dict) else values)
        for number, values in table.rows
    )
