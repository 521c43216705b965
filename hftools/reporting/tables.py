"""How a table is laid out on a page or in a card, judged by what its cells hold."""

import re

# The first row is the header.
Rows = list[list[str]]

# About how many characters of a table fit across a phone, and what the gap between two columns takes of that.
PHONE_CHARACTERS, GAP = 52, 1
_FIGURE = re.compile(r"[-+]?\d\S*( \S+){0,2}|-")


def figure_columns(rows: Rows) -> list[bool]:
    """Whether each column holds figures, which are set to the right and never wrapped. The first names the rows."""
    _, *columns = zip(*rows, strict=True)
    return [False, *(all(_FIGURE.fullmatch(str(cell)) for cell in column[1:]) for column in columns)]


def fits_phone(rows: Rows) -> bool:
    width = 0
    for (title, *cells), is_figure in zip(zip(*rows, strict=True), figure_columns(rows), strict=True):
        unbroken = cells if is_figure else " ".join(map(str, cells)).split()
        width += GAP + max((len(str(part)) for part in (*title.split(), *unbroken)), default=0)
    return width <= PHONE_CHARACTERS
