"""What the caller expects a table's columns to be called."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from hftools.files.table import name_key


@dataclass(frozen=True)
class Vocabulary:
    """Names for the column of texts, names for the columns beside it, and the form of a word's tag."""

    text: Collection[str]
    other: Collection[str]
    tag: re.Pattern[str]

    def text_names(self, cells: Iterable[Any]) -> set[str]:
        return _keys(cells) & _keys(self.text)

    def other_names(self, cells: Iterable[Any]) -> set[str]:
        return _keys(cells) & _keys(self.other)


def _keys(cells: Iterable[Any]) -> set[str]:
    return {name_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
