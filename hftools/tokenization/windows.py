"""Raw text as the token windows that a model reads, and windows as padded batches."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from hftools.data.posts import well_formed
from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.errors import UserError
from hftools.tokenization.pieces import PieceCache, reads_word_by_word

# Fewer posts share too few words to gain from a cache of them.
MIN_POSTS_FOR_PIECES = 256


class Window(NamedTuple):
    """Part of a post. Each of the post's tokens is owned by one window: the one that sees most around it."""

    ids: list[int]
    post: int
    owned_in_window: slice
    owned_in_post: slice


class Windowed(NamedTuple):
    windows: list[Window]
    offsets: list[list[tuple[int, int]]]


class Windower:
    """Passes a post of up to `limit` tokens whole, and cuts a longer one into overlapping windows of `size`."""

    def __init__(self, tokenizer: Tokenizer, limit: int, size: int) -> None:
        self.tokenizer = (
            Tokenizer.from_str(tokenizer.to_str()) if tokenizer.truncation or tokenizer.padding else tokenizer
        )
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.limit, self.size = limit, min(size, limit)
        # Made by another tokenizer, because this one's cleaning may remove any given word.
        one_token = Tokenizer(WordLevel({"word": 0}, unk_token="word")).encode("word")
        special = self.tokenizer.post_process(one_token).special_tokens_mask
        self.lead, self.trail = special.index(0), special[::-1].index(0)

    def split(self, texts: Sequence[str], with_offsets: bool = False) -> Windowed:
        longest = max(map(len, texts), default=0)
        if longest > MAX_POST_CHARACTERS:
            raise UserError(f"A post may have {MAX_POST_CHARACTERS:,} characters at most, but one has {longest:,}.")
        texts = list(map(well_formed, texts))
        encodings = self.tokenizer.encode_batch(texts) if with_offsets else []
        posts = [encoding.ids for encoding in encodings] if with_offsets else self.ids_of(texts)
        return Windowed(
            [window for post, ids in enumerate(posts) for window in self.cut(ids, post)],
            [encoding.offsets[self.lead : len(encoding) - self.trail] for encoding in encodings],
        )

    def ids_of(self, texts: list[str]) -> list[list[int]]:
        if len(texts) >= MIN_POSTS_FOR_PIECES and self.pieces:
            return self.pieces.encode(texts)
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    @cached_property
    def pieces(self) -> PieceCache | None:
        if not reads_word_by_word(self.tokenizer):
            return None
        markers = self.tokenizer.encode("").ids
        return PieceCache(self.tokenizer, markers[: self.lead], markers[self.lead :])

    def cut(self, ids: list[int], post: int) -> Iterator[Window]:
        length = len(ids) - self.lead - self.trail
        if len(ids) <= self.limit:
            yield Window(ids, post, slice(self.lead, self.lead + length), slice(0, length))
            return
        opening, body, closing = ids[: self.lead], ids[self.lead : self.lead + length], ids[self.lead + length :]
        width = self.size - self.lead - self.trail
        starts = [*range(0, length - width, width - width // 4), length - width]
        borders = [0, *((start + width + following) // 2 for start, following in pairwise(starts)), length]
        for start, first, last in zip(starts, borders, borders[1:], strict=False):
            owned = slice(self.lead + first - start, self.lead + last - start)
            yield Window(opening + body[start : start + width] + closing, post, owned, slice(first, last))


def pad(rows: Sequence[Sequence[int] | np.ndarray], value: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The rows filled out on the right, and the mask of what is real. An empty row reads as one `value`."""
    lengths = np.fromiter(map(len, rows), dtype=np.int64, count=len(rows))
    mask = np.arange(-(-lengths.max(initial=1) // multiple) * multiple) < lengths[:, None]
    padded = np.full(mask.shape, value, dtype=np.int64)
    padded[mask] = np.concatenate(rows) if isinstance(rows[0], np.ndarray) else list(chain.from_iterable(rows))
    mask[:, 0] = True  # Attention over nothing at all would spread over the padding, or give NaN.
    return padded, mask.astype(np.int64)


def group_by_length(lengths: Sequence[int], tokens_per_batch: int, max_rows: int = sys.maxsize) -> list[list[int]]:
    """Row numbers in batches of like length, so that next to nothing is spent on padding."""
    # About the padding that costs as much as one more batch. A runtime wants large batches because each call is dear.
    max_padding = (tokens_per_batch / 128) ** 2
    batches: list[list[int]] = []
    room = width = padding = 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        padding += width - lengths[row]
        if room == 0 or padding > max_padding:
            batches.append([])
            width, padding = lengths[row], 0
            room = min(max(1, tokens_per_batch // max(width, 1)), max_rows)
        batches[-1].append(row)
        room -= 1
    return batches
