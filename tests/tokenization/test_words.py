import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.words import Vocabulary, count_words, word_tokenizer

TOKENIZER = word_tokenizer(Cleaning())
VIETNAMESE = unicodedata.normalize("NFD", "đồ ngốc nghếch")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You IDIOT, don't!", ["You", "IDIOT", ",", "don", "'", "t", "!"]),
        ("तुम मूर्ख हो।", ["तुम", "मूर्ख", "हो", "।"]),
        ("đồ ngốc nghếch", ["đồ", "ngốc", "nghếch"]),
        ("*such* an id**t🤡🤡", ["*", "such", "*", "an", "id**t", "🤡", "🤡"]),
        ("你好 fool", ["你", "好", "fool"]),
        (" \n", []),
    ],
)
def test_words_point_into_the_original_text(text, words):
    assert [text[start:end] for start, end in TOKENIZER.encode(text).offsets] == ["", *words]


@given(st.text("aÉế\u0301मू 🤡*.\n你", max_size=20))
def test_every_visible_character_is_in_exactly_one_word(text):
    offsets = word_tokenizer(Cleaning(normalize=False, squeeze_letters=False)).encode(text).offsets
    assert "".join(text[start:end] for start, end in offsets) == "".join(text.split())


def test_both_spellings_of_an_accent_are_one_word():
    counts = count_words([VIETNAMESE, "Đồ ngốc nghếch"], Cleaning(normalize=False))
    assert counts.words == dict.fromkeys(VIETNAMESE.split(), 2)


def test_stems_are_counted_once_a_post_and_share_rows():
    counts = count_words(["talks talking fool", "talked rare", "fool"], Cleaning(stem=True))
    assert counts.stems == {"talk": 2, "fool": 2, "rare": 1}
    vocabulary = Vocabulary.of([*counts.frequent(2), "late", "fools"], counts.stem, max_rows=5)
    assert list(vocabulary.rows.items())[3:] == [("fool", 3), ("talked", 4), ("talking", 4), ("talks", 4), ("fools", 3)]
