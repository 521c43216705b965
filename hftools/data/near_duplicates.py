"""Posts that differ by a word or two, as a bot's do."""

import re
from collections import defaultdict

# Thai, Lao, Chinese, Japanese and Korean may have no spaces, so each character counts as a word. Numbers do not count.
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s\d{_UNSPACED}]+")
MIN_SHARED_WORDS = 0.6
INDEXED_WORDS = 4


def words_of(key: str) -> frozenset[str]:
    """The distinct words of a `duplicate_key`."""
    return frozenset(_WORD.findall(key) or [key])


class DistinctPosts:
    """Posts of which no two share most of their words. Only those with one of their longest in common are compared."""

    def __init__(self) -> None:
        self.by_word: dict[str, list[frozenset[str]]] = defaultdict(list)

    def add(self, words: frozenset[str]) -> bool:
        """Whether the post was new. A near-duplicate is not added."""
        longest = sorted(words, key=lambda word: (len(word), word))[-INDEXED_WORDS:]
        for other in (other for word in longest for other in self.by_word.get(word, ())):
            shared = len(words & other)
            if shared >= MIN_SHARED_WORDS * (len(words) + len(other) - shared):
                return False
        for word in longest:
            self.by_word[word].append(words)
        return True
