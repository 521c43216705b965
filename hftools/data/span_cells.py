"""The spans in a column, however its cells spell them: tags, character offsets, or starts and ends."""

from typing import Any

from hftools.data import columns
from hftools.data.examples import Example, Labelled, read_each
from hftools.data.label_columns import LABEL
from hftools.data.posts import as_list
from hftools.data.schema import Span, Task
from hftools.data.spans import (
    DEFAULT_LABEL,
    OUTSIDE,
    TAG,
    Piece,
    merge_spans,
    offsets_to_spans,
    split_words,
    tags_to_spans,
)
from hftools.errors import UserError
from hftools.files.table import Table, as_text, is_blank, shown, well_formed

_START = ("start", "start_offset", "startOffset", "begin")
_END = ("end", "end_offset", "endOffset")
_LABEL = ("label", "labels", "type", "tag")


def read_spans(table: Table, rows: list[Example], column: str) -> Labelled:
    tag_names = {str(number): name for number, name in enumerate(table.class_names.get(column, []))}
    tokens = next(iter(table.named(columns.TOKENS)), "")
    holds_tags = tag_names or column in table.named(columns.TAGS) or (tokens and column in table.named(LABEL))
    merged = 0

    def read(row: Example) -> Example:
        nonlocal merged
        cell = row.target.get(column)
        items = [] if is_blank(cell) else cell_items(cell)
        if tag_names:
            items = [tag_names.get(as_text(item), item) for item in items]
        first = items[0] if items else None
        if isinstance(first, str) or (holds_tags and not isinstance(first, dict | list | tuple)):
            return row.with_target(
                spans_from_tags(row.text, items, as_list(row.target.get(tokens)) if tokens else None)
            )
        spans = spans_from_positions(row.text, items)
        separate = merge_spans(spans)
        merged += len(spans) - len(separate)
        return row.with_target(separate)

    labelled = Labelled(table.path, Task.TAGGING, [column], read_each(table.path, rows, read))
    empty = sum(is_blank(row.target.get(column)) for row in rows)
    return labelled.noting(merged, "merged overlapping spans").noting(empty, "read empty cells as no spans")


def cell_items(cell: Any) -> list[Any]:
    """A cell's tags, offsets or spans, as a list."""
    if isinstance(cell, dict) and all(isinstance(part, list) for part in cell.values()):
        return [dict(zip(cell, parts, strict=False)) for parts in zip(*cell.values(), strict=False)]
    items = as_list(cell)
    if items is not None:
        return items
    if isinstance(cell, str) and not cell.lstrip().startswith("["):
        return cell.replace(",", " ").split()
    raise UserError(f"expected tags, or a list of offsets or spans, but found {shown(cell)}.")


def spans_from_tags(text: str, tags: list[Any], words: list[Any] | None) -> list[Span]:
    """`words` are the file's own tokens. Without them, words end at white space."""
    pieces = split_words(text) if words is None else _locate(text, words)
    if len(pieces) != len(tags):
        raise UserError(f"expected one tag for each of the {len(pieces)} words, but found {len(tags)} tags.")
    spans = tags_to_spans(pieces, [_bio_tag(tag) for tag in tags])
    return [span for span in spans if span["start"] < span["end"]]


def spans_from_positions(text: str, items: list[Any]) -> list[Span]:
    if all(type(item) is int for item in items):
        spans = offsets_to_spans(items)
    else:
        spans = [span for item in items for span in _exported_spans(text, item)]
    for span in spans:
        if not 0 <= span["start"] < span["end"] <= len(text):
            raise UserError(
                f"expected offsets inside the text's {len(text)} characters, but a span runs from {span['start']} "
                f"to {span['end']}. Offsets count characters from 0, and an end is exclusive."
            )
    return spans


def _bio_tag(tag: Any) -> str:
    match = TAG.fullmatch(as_text(tag).strip())
    if not match:
        raise UserError(f"expected a tag such as O, B, I or B-HATE, but found {shown(tag)}.")
    if not match["position"]:
        return OUTSIDE
    return f"{'B' if match['position'].upper() in 'BSU' else 'I'}-{match['label'] or DEFAULT_LABEL}"


def _locate(text: str, words: list[Any]) -> list[Piece]:
    pieces, end = [], 0
    for word in (well_formed(as_text(word)).strip() for word in words):
        start = text.find(word, end)
        if start < 0:
            raise UserError(f"expected the tokens in the order of the text, but {shown(word)} is not there.")
        end = start + len(word)
        pieces.append((start, end))
    return pieces


def _exported_spans(text: str, item: Any) -> list[Span]:
    """What one item of an export from doccano, Prodigy, spaCy or Label Studio marks."""
    if isinstance(item, dict) and isinstance(item.get("result"), list):
        parts = [
            part.get("value") for part in item["result"] if isinstance(part, dict) and part.get("type") == "labels"
        ]
        return [span for part in parts for span in _exported_spans(text, part)]
    fields = dict(zip(("start", "end", "label"), item, strict=False)) if isinstance(item, list | tuple) else item
    start, end, label = (_first(fields, keys) for keys in (_START, _END, _LABEL))
    if not (as_text(start).lstrip("-").isdecimal() and as_text(end).lstrip("-").isdecimal()):
        raise UserError(f'expected a span such as {{"start": 0, "end": 5}} or [0, 5], but found {shown(item)}.')
    start, end = int(as_text(start)), int(as_text(end))
    quoted = fields.get("text")
    if isinstance(quoted, str) and well_formed(quoted).split() != text[start:end].split():
        raise UserError(
            f"the span from {start} to {end} should read {shown(quoted)}, but reads {shown(text[start:end])}. "
            "Offsets count characters, not bytes or UTF-16 units, and an end is exclusive."
        )
    label = label[0] if isinstance(label, list) and label else label
    return [Span(start=start, end=end, label=as_text(label or "").strip() or DEFAULT_LABEL)]


def _first(fields: Any, keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if key in fields), None) if isinstance(fields, dict) else None
