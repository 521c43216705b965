"""What one label cell says: a number, a name, several names, or nothing."""

import re
from typing import Any

from hftools.data.labels import label_key
from hftools.data.posts import as_list
from hftools.files.table import as_text

_WORDS_FOR_SCORES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# "None" is not among them: it is a common name for the harmless label.
_MISSING = frozenset(("", "nan", "null", "na", "n/a", "#n/a", "?"))
_BETWEEN_ITEMS = re.compile("[,;|]")


def as_score(cell: Any) -> float | None:
    """The number in a cell, where yes and true are 1 and a decimal comma is a point."""
    text = as_text(cell).strip().lower()
    try:
        return float(_WORDS_FOR_SCORES.get(text, text.replace(",", ".")))
    except ValueError:
        return None


def is_missing(cell: Any) -> bool:
    return as_text(cell).strip().lower() in _MISSING


def value_key(cell: Any) -> str:
    """The same for all spellings of a value: `HOF` and `hof`, or `1`, `1.0` and `true`."""
    score = None if "," in as_text(cell) else as_score(cell)
    return label_key(as_text(cell)) if score is None else as_text(score)


def cell_values(cell: Any) -> list[Any]:
    """The items of a list, or of a text with commas, semicolons or bars between them."""
    if (items := as_list(cell)) is not None:
        return items
    return [part.strip() for part in _BETWEEN_ITEMS.split(as_text(cell)) if part.strip()]
