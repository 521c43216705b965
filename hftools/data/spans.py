"""Character spans, and the BIO tags that stand for them on words or tokens."""

import re
from collections.abc import Iterable, Sequence

from hftools.data.schema import Span

OUTSIDE = "O"
DEFAULT_LABEL = "HATE"

Piece = tuple[int, int]

# Any of the schemes BIO, BIOES and BILOU, with or without a label.
TAG = re.compile(r"O|(?P<position>[BIESLU])(?:[-_](?P<label>\S+))?", re.IGNORECASE)
_WORD = re.compile(r"\S+")
_SENTENCE = re.compile(r"\S.*?(?:[.!?।؟](?=\s)|[。！？]|$)", re.MULTILINE)


def split_words(text: str) -> list[Piece]:
    """The start and end of each word between white space."""
    return [word.span() for word in _WORD.finditer(text)]


def split_sentences(text: str) -> list[Piece]:
    """The start and end of each sentence or line."""
    return [sentence.span() for sentence in _SENTENCE.finditer(text)]


def tag_names(labels: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{position}-{label}" for label in labels for position in "BI")]


def spans_to_tags(pieces: Sequence[Piece], spans: Iterable[Span]) -> list[str]:
    """One tag for each piece, in text order. A piece belongs to the first span that it shares a character with."""
    remaining = iter(sorted(spans, key=lambda span: span["start"]))
    span, begun = next(remaining, None), None
    tags = []
    for start, end in pieces:
        while span is not None and span["end"] <= start:
            span = next(remaining, None)
        # An empty piece, such as a lone word-start marker, may continue a span but not begin one.
        if span is None or end <= span["start"] or (start == end and span is not begun):
            tags.append(OUTSIDE)
        else:
            tags.append(f"{'I' if span is begun else 'B'}-{span['label']}")
            begun = span
    return tags


def tags_to_spans(pieces: Sequence[Piece], tags: Sequence[str]) -> list[Span]:
    """Group tagged pieces as the token pipeline does: a span runs on until a B, an O or another label."""
    spans: list[Span] = []
    previous = None
    for (start, end), tag in zip(pieces, tags, strict=True):
        begins, label = _parse_tag(tag)
        if label is not None and label == previous and not begins:
            spans[-1]["end"] = end
        elif label is not None:
            spans.append(Span(start=start, end=end, label=label))
        previous = label
    return spans


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, under the label of the first."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span["start"], -span["end"], span["label"])):
        if merged and span["start"] < merged[-1]["end"]:
            merged[-1]["end"] = max(merged[-1]["end"], span["end"])
        else:
            merged.append(span.copy())
    return merged


def offsets_to_spans(offsets: Iterable[int]) -> list[Span]:
    """One span for each run of consecutive character offsets."""
    spans: list[Span] = []
    for offset in sorted(set(offsets)):
        if spans and spans[-1]["end"] == offset:
            spans[-1]["end"] += 1
        else:
            spans.append(Span(start=offset, end=offset + 1, label=DEFAULT_LABEL))
    return spans


def spans_to_offsets(spans: Iterable[Span]) -> list[int]:
    return sorted({offset for span in spans for offset in range(span["start"], span["end"])})


def _parse_tag(tag: str) -> tuple[bool, str | None]:
    """Whether the tag begins a span, and its label."""
    if tag == OUTSIDE:
        return False, None
    if tag in ("B", "I"):
        return tag == "B", DEFAULT_LABEL
    if tag.startswith(("B-", "I-")):
        return tag[0] == "B", tag[2:]
    return False, tag
