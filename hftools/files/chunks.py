"""Rows in groups of a bounded size, so that memory does not grow with the file."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def bounded_chunks[Item](
    items: Iterable[Item], length: Callable[[Item], int], most_items: int, most_characters: int
) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += length(item)
        if len(chunk) == most_items or characters >= most_characters:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def row_length(values: dict[str, Any]) -> int:
    """About how many characters a row holds, in all of its fields."""
    return sum(len(cell if isinstance(cell, str | bytes) else repr(cell)) for cell in values.values())
