"""Whether posts are in English or German, and whether a tokenizer has words for them."""

import re
from collections import Counter
from collections.abc import Sequence, Set

import regex
from tokenizers import Tokenizer

from hftools.data.wordlists import LINK_OR_MENTION, STOP_WORDS

SAMPLE_SIZE = 2000
# These are also common in German, Dutch, Portuguese, Scandinavian, Turkish or romanised Hindi posts.
_SHARED = "a am an as at by do for he her i in is me of on or so the to was we will"
_ENGLISH = STOP_WORDS.difference(_SHARED.split())
_ENGLISH |= {"not", "don", "dont", "like", "get", "got", "people", "u", "ur", "im"}
# Without those that are also Dutch, Scandinavian or English.
_GERMAN_WORDS = """aber auch auf aus bei bin das dass dem doch ein eine einen einem für habe haben hat ich ihr ist kein
keine mehr mich mir mit nach nicht noch nur oder schon sein sich sie sind über und uns vom von wenn werden wir wird zu
zum zur"""
_WORD = regex.compile(r"\p{Han}|[\p{L}\p{M}]+")
MIN_LETTERS = 30
# A post is in a language if it has one such word in ten. Slang and hashtags keep some posts below that.
MIN_FUNCTION_WORDS, MIN_ENGLISH_POSTS = 0.1, 0.7
# Lower, since its commonest function words are left out.
MIN_GERMAN_POSTS = 0.6
COMMON_WORDS = 200


def is_english(texts: Sequence[str]) -> bool:
    """Whether most of the posts are, among those that are long enough to tell."""
    posts = _sampled_words(texts)
    verdicts = _verdicts(posts, _ENGLISH) or ["".join(words).isascii() for words in posts if words]
    return sum(verdicts) >= MIN_ENGLISH_POSTS * len(verdicts)


def is_german(texts: Sequence[str]) -> bool:
    verdicts = _verdicts(_sampled_words(texts), set(_GERMAN_WORDS.split()))
    return sum(verdicts) > MIN_GERMAN_POSTS * len(verdicts)


def _verdicts(posts: list[list[str]], function_words: Set[str]) -> list[bool]:
    telling = [words for words in posts if len("".join(words).encode()) >= MIN_LETTERS]
    return [sum(word in function_words for word in words) >= MIN_FUNCTION_WORDS * len(words) for words in telling]


def known_word_share(texts: Sequence[str], tokenizer: Tokenizer) -> float:
    """How many of the posts' commonest words are one token. A model spells out a language that it never learnt."""
    common = Counter(word for words in _sampled_words(texts) for word in words).most_common(COMMON_WORDS)
    known = 0
    for word, _ in common:
        ids = tokenizer.encode(f" {word}", add_special_tokens=False).ids
        # The unknown token decodes to nothing, and so does a lone mark for the start of a word.
        known += sum(bool(tokenizer.decode([one]).strip()) for one in ids) == 1
    return known / max(len(common), 1)


def _sampled_words(texts: Sequence[str]) -> list[list[str]]:
    sample = texts[:: max(1, len(texts) // SAMPLE_SIZE)]
    return [_WORD.findall(re.sub(rf"{LINK_OR_MENTION}|#\w+", " ", text[:1000]).lower()) for text in sample]
