from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.tokenization import pieces
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.subwords import with_cleaning
from hftools.tokenization.windows import Windower
from hftools.tokenization.words import WORD_MARKERS, word_tokenizer
from tests.tiny import sample_rows, tiny_tokenizer

# What the normalizer's steps look for, and what may hide it.
PARTS = [
    *" " * 14,
    *"abinIA_.*-'’#@$13/&;\n\t\xa0\u200b\u200d\u0301аｂ😂你",
    *("you", "the", "an", "fool", "Fool", "ooo", "user", "@user", "@USER", "ser", "1d10t", "c l o w n", "f.o.o.l"),
    *("&amp;", "&#32;", "&#97;", "&nbsp;", "http://", "www.", "[SEP]"),
]
POSTS = st.lists(st.lists(st.sampled_from(PARTS), max_size=20).map("".join), min_size=1, max_size=20)


@cache
def windower(family):
    if family == "words":
        return Windower(word_tokenizer(Cleaning(), [*WORD_MARKERS.values(), *sorted(set(PARTS))]), 64, 64)
    return Windower(with_cleaning(tiny_tokenizer(family), Cleaning()).backend_tokenizer, 64, 64)


@pytest.mark.parametrize("family", ["bert", "roberta", "words"])
@given(posts=POSTS)
def test_pieces_give_the_tokenizers_own_ids(family, posts):
    own = [encoding.ids for encoding in windower(family).tokenizer.encode_batch(posts)]
    assert windower(family).pieces.encode(posts) == own


def test_a_tokenizer_that_may_look_across_words_gets_whole_posts():
    assert windower("xlm-roberta").pieces is None
    assert not pieces.reads_word_by_word(word_tokenizer(Cleaning(drop_stop_words=True)))
    phrases = word_tokenizer(Cleaning())
    phrases.add_tokens(["shut up"])
    assert not pieces.reads_word_by_word(phrases)


def test_a_full_cache_starts_again(monkeypatch):
    monkeypatch.setattr(pieces, "MAX_PIECES", 100)
    held = windower("bert").pieces
    held.encode(row["text"] for row in sample_rows())
    held.encode(["thank you"])
    assert set(held.known) == {"thank", " you"}
