"""The apostrophe that keeps a spreadsheet from running a text as a formula."""

import re
from typing import Any

from hftools.files.table import Row, Table

# A text that already has apostrophes before a formula gets one more, so that taking one off is always right.
_FORMULA = re.compile(r"'*(?![+-]?[\d.]+([eE][+-]?\d+)?\Z)([\t\r]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def without_guards(table: Table) -> Table:
    """A table that `guarded` wrote, as it was before."""
    rows = (
        Row(number, {_unguarded(name): _unguarded(cell) for name, cell in values.items()})
        for number, values in table.rows
    )
    return table.with_rows(rows, list(map(_unguarded, table.columns)))


def _unguarded(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell
