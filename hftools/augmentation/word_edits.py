"""Synonym replacement, insertion, swap and deletion, on nlpaug, sparing the words that a label can hang on."""

import re
from collections.abc import Iterator
from itertools import islice
from random import Random

from nlpaug.augmenter.word import RandomWordAug

from hftools.augmentation.identities import find_mentions
from hftools.augmentation.wordnet import synonyms
from hftools.data.spans import split_words
from hftools.data.wordlists import NEGATIONS, STOP_WORDS

ACTIONS = {"synonym": "substitute", "insert": "insert", "swap": "swap", "delete": "delete"}
EDITED_SHARE = 0.1
# A word and the punctuation around it. Links, mentions, hashtags, entities, numbers and contractions do not match.
_PLAIN_WORD = re.compile(r"""["“(]*+([^\d@#&/_'’.,!?;:"“”()]++)[.,!?;:"”)]*+""")
_SPARED = NEGATIONS | STOP_WORDS


class WordEditor(RandomWordAug):
    """One of the four edits. It draws from its own generator, where nlpaug would use the global one."""

    def __init__(self, method: str, random: Random) -> None:
        super().__init__(action=ACTIONS[method], aug_p=EDITED_SHARE, tokenizer=str.split, reverse_tokenizer=" ".join)
        self.random = random
        self.editable: dict[int, str] = {}

    def __call__(self, text: str) -> str:
        self.editable = _editable_words(text)
        if len(self.editable) < (2 if self.action in ("swap", "delete") else 1):
            return text
        edited = self.augment(text)[0].strip()
        return text if edited.split() == text.split() else text.replace(text.strip(), edited, 1)

    def substitute(self, data: str) -> str:
        words = data.split()
        for index, synonym in self._draw_synonyms(len(words)):
            word = self.editable[index]
            cased = synonym.upper() if word.isupper() else synonym.capitalize() if word.istitle() else synonym
            words[index] = words[index].replace(word, cased)
        return " ".join(words)

    def insert(self, data: str) -> str:
        words = data.split()
        for _, synonym in self._draw_synonyms(len(words)):
            place = self.random.choice(list(self.editable))
            words[place] = f"{synonym} {words[place]}"
        return " ".join(words)

    def sample(self, x: list[int], num: int) -> list[int]:
        return self.random.sample(x, num)

    def pre_skip_aug(self, tokens: list[str]) -> list[int]:
        return list(self.editable)

    def align_capitalization(self, src_token: str, dest_token: str) -> str:
        """nlpaug would capitalise whatever follows a deleted first word, even a link."""
        return dest_token

    def _get_swap_position(self, pos: int, token_length: int) -> int:
        """nlpaug would take a neighbour, which may be a negation."""
        return self.random.choice([index for index in self.editable if index != pos])

    def _draw_synonyms(self, length: int) -> Iterator[tuple[int, str]]:
        def draw() -> Iterator[tuple[int, str]]:
            for index in self.sample(list(self.editable), len(self.editable)):
                found = synonyms(self.editable[index].lower())
                if usable := [word for word in found if word not in _SPARED and not find_mentions(word)]:
                    yield index, self.random.choice(usable)

        return islice(draw(), self.generate_aug_cnt(length))


def _editable_words(text: str) -> dict[int, str]:
    """The words that may change, without their punctuation, by their place in the post."""
    identities = {offset for mention in find_mentions(text) for offset in range(mention.start, mention.end)}
    return {
        index: word[1]
        for index, (start, end) in enumerate(split_words(text))
        if (word := _PLAIN_WORD.fullmatch(text, start, end))
        and word[1].lower() not in _SPARED
        and identities.isdisjoint(range(start, end))
    }
