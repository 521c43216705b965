"""A tokenizer's own ids, sooner: posts are cut into pieces of about a word, and each piece is tokenized once."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from tokenizers import Tokenizer

from hftools.tokenization.normalizer import SAFE_CUT, Cleaning, build_normalizer
from hftools.tokenization.words import word_splitter

MAX_PIECES, MAX_CHARACTERS = 200_000, 4_000_000
# Each call pays for every pass of the normalizer, however short its text.
PIECES_PER_CALL = 32
WORDWISE_STEPS = {"BertNormalizer", "Lowercase", "NFD", "NFC"}


def _settings(part: Any) -> dict[str, Any]:
    return json.loads(part.__getstate__())


def _steps(normalizer: dict[str, Any]) -> list[dict[str, Any]]:
    if normalizer["type"] != "Sequence":
        return [normalizer]
    return [step for inner in normalizer["normalizers"] for step in _steps(inner)]


def reads_word_by_word(tokenizer: Tokenizer) -> bool:
    """Whether we know that nothing in it looks across a `SAFE_CUT`."""
    if tokenizer.normalizer is None or tokenizer.pre_tokenizer is None or getattr(tokenizer.model, "dropout", None):
        return False
    steps, cleaning = (_steps(_settings(one)) for one in (tokenizer.normalizer, build_normalizer(Cleaning())))
    others = steps[len(cleaning) :] if steps[: len(cleaning)] == cleaning else steps
    splitter = _settings(tokenizer.pre_tokenizer)
    by_bytes = splitter["type"] == "ByteLevel" and splitter["use_regex"] and not splitter["add_prefix_space"]
    return (
        all(step["type"] in WORDWISE_STEPS for step in others)
        and (by_bytes or splitter in ({"type": "BertPreTokenizer"}, _settings(word_splitter())))
        and not any(token.rstrip or " " in token.content for token in tokenizer.get_added_tokens_decoder().values())
    )


class PieceCache:
    """For a tokenizer that `reads_word_by_word`. It puts `opening` and `closing` around each post."""

    def __init__(self, tokenizer: Tokenizer, opening: list[int], closing: list[int]) -> None:
        self.tokenizer, self.opening, self.closing = tokenizer, opening, closing
        self.known: dict[str, tuple[int, ...]] = {}
        self.characters = 0

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        if len(self.known) > MAX_PIECES or self.characters > MAX_CHARACTERS:
            self.known, self.characters = {}, 0
        known, posts = self.known, list(map(re.compile(SAFE_CUT).split, texts))
        # A post's first piece may join up with what comes before it, so it is tokenized alone.
        firsts = list({pieces[0] for pieces in posts}.difference(known))
        encodings = self.tokenizer.encode_batch_fast(firsts, add_special_tokens=False)
        known.update(zip(firsts, (tuple(encoding.ids) for encoding in encodings), strict=True))
        others = list(set(chain.from_iterable(posts)).difference(known))
        known.update(zip(others, self.tokenize_together(others), strict=True))
        self.characters += sum(map(len, firsts + others))
        return [
            [*self.opening, *chain.from_iterable(map(known.__getitem__, pieces)), *self.closing] for pieces in posts
        ]

    def tokenize_together(self, pieces: Sequence[str]) -> Iterator[tuple[int, ...]]:
        groups = [pieces[start : start + PIECES_PER_CALL] for start in range(0, len(pieces), PIECES_PER_CALL)]
        encodings = self.tokenizer.encode_batch(list(map("".join, groups)), add_special_tokens=False)
        for group, encoding in zip(groups, encodings, strict=True):
            ids, ends = tuple(encoding.ids), [end for _, end in encoding.offsets]
            borders = [0, *(bisect_right(ends, end) for end in accumulate(map(len, group)))]
            yield from (ids[first:last] for first, last in pairwise(borders))
