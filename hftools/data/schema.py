"""The fixed forms that data takes on its way through the toolkit.

Every split has the columns `id` and `text`, and the target column of its task:

- single label: `label`, an index into the label names;
- multi-label: `labels`, a 0 or 1 for each label name;
- tagging: `spans`, sorted and not overlapping, each labelled with one of the label names.
"""

from enum import StrEnum
from typing import TypedDict

MAX_POST_CHARACTERS = 1_000_000


class Task(StrEnum):
    SINGLE_LABEL = "single_label"
    MULTI_LABEL = "multi_label"
    TAGGING = "tagging"

    @property
    def column(self) -> str:
        """The name of the column that holds this task's targets."""
        return {Task.SINGLE_LABEL: "label", Task.MULTI_LABEL: "labels", Task.TAGGING: "spans"}[self]


class Span(TypedDict):
    """The characters `text[start:end]`."""

    start: int
    end: int
    label: str
