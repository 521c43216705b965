"""Ways in which people disguise a post to get it past a filter, for audits and for augmentation."""

import re
from collections.abc import Callable
from functools import partial
from random import Random

from hftools.data.wordlists import LEETSPEAK, LINK_OR_MENTION, LOOKALIKES, STOP_WORDS

Disguise = Callable[[str, Random], str]

# High, because we do not know which of a post's words are the abusive ones.
DISGUISED_SHARE = 0.5
_CANDIDATE = re.compile(rf"{LINK_OR_MENTION}|(?<![\w'’])(?P<word>[^\W\d_]{{3,}}+)(?![\w'’])")
ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
FILLERS = (
    "Hope everyone has a lovely weekend.",
    "The bus was on time for once.",
    "Thanks for reading.",
    "I made soup for dinner and it turned out well.",
    "It is meant to be sunny on Thursday.",
    "Love and peace to all my friends.",
    "Our team plays again next week.",
    "The library has changed its opening hours.",
    "My tomatoes are finally turning red.",
    "Happy birthday to my wonderful sister!",
    "Does anyone know a good plumber?",
    "Just got back from a long walk by the river.",
    "The new update fixed the battery problem.",
    "What a beautiful morning.",
    "I have nearly finished the book you lent me.",
    "Remember to drink some water today.",
    "The meeting has moved to half past three.",
    "We adopted a kitten last month.",
    "Tickets go on sale tomorrow.",
    "Congratulations to all who passed their exams.",
    "Coffee first, then emails.",
    "That concert was the best I have been to.",
    "The recipe calls for two eggs and a cup of flour.",
    "Sending kind thoughts and warm wishes.",
)


def _substitute(table: dict[str, str], word: str, random: Random) -> str:
    places = [index for index, letter in enumerate(word) if letter in table]
    chosen = set(random.sample(places, random.randint(1, len(places)))) if places else set()
    return "".join(random.choice(table[letter]) if index in chosen else letter for index, letter in enumerate(word))


def _insert(characters: str, word: str, random: Random) -> str:
    character = random.choice(characters)
    if random.random() < 0.5:
        return character.join(word)
    place = random.randrange(1, len(word))
    return word[:place] + character + word[place:]


def _typo(word: str, random: Random) -> str:
    """Swap, drop or double a letter after the first, which leaves the word readable."""
    place = random.randrange(1, len(word) - 1)
    letter, following = word[place], word[place + 1]
    return word[:place] + random.choice([following + letter, following, letter * 2 + following]) + word[place + 2 :]


def _disguise_words(disguise: Disguise, text: str, random: Random) -> str:
    """Disguise some of the content words, and at least one, leaving links and mentions as they are."""
    words = [word for word in _CANDIDATE.finditer(text) if word["word"] and word[0].lower() not in STOP_WORDS]
    if not words:
        return text
    chosen = {word.start() for word in random.sample(words, max(1, round(len(words) * DISGUISED_SHARE)))}
    return _CANDIDATE.sub(lambda word: disguise(word[0], random) if word.start() in chosen else word[0], text)


def pad(text: str, random: Random) -> str:
    """Bury the post among one to four harmless sentences."""
    sentences = random.sample(FILLERS, random.randint(1, 4))
    sentences.insert(random.randint(0, len(sentences)), text)
    return " ".join(sentences)


WORD_DISGUISES: dict[str, Disguise] = {
    "leetspeak": partial(_substitute, LEETSPEAK),
    "lookalikes": partial(_substitute, LOOKALIKES),
    "zero_width": partial(_insert, ZERO_WIDTH),
    "spacing": partial(_insert, " "),
    "underscores": partial(_insert, "_"),
    "typos": _typo,
}
DISGUISES: dict[str, Disguise] = {
    **{name: partial(_disguise_words, disguise) for name, disguise in WORD_DISGUISES.items()},
    "padding": pad,
}
