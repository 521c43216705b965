"""Synonyms from an installed WordNet. Nothing is downloaded."""

import io
import warnings
from functools import cache
from pathlib import Path
from typing import IO

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from hftools.errors import UserError

SYSTEM_FOLDER = Path("/usr/share/wordnet")
LEXICOGRAPHER_FILES = 45
ABUSIVE_USAGES = {"ethnic_slur.n.01", "disparagement.n.01", "obscenity.n.02"}


class _EnglishWordNet(WordNetCorpusReader):
    """nltk's reader without the two things that synonyms do not need and Debian's package lacks."""

    def open(self, file: str) -> IO[str]:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None


def find_wordnet() -> nltk.data.PathPointer:
    """nltk's copy of WordNet, or else the system's."""
    try:
        return nltk.data.find("corpora/wordnet/")
    except LookupError:
        if not (SYSTEM_FOLDER / "data.noun").exists():
            raise UserError(
                f"The synonym and insert methods need WordNet, which is neither in nltk's data nor in {SYSTEM_FOLDER}. "
                "Run `python -m nltk.downloader wordnet`, or install the system package wordnet-base."
            ) from None
    nltk.data.path.append(str(SYSTEM_FOLDER))  # nltk reads only from folders on this list.
    return nltk.data.FileSystemPathPointer(str(SYSTEM_FOLDER))


@cache
def _wordnet() -> WordNetCorpusReader:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About other languages.
        return _EnglishWordNet(find_wordnet(), None)


@cache
def synonyms(word: str) -> tuple[str, ...]:
    """Single words that share a lower-case word's two commonest senses. Abuse is never swapped in or out."""
    by_part_of_speech = (_wordnet().synsets(word, part) for part in "nvar")
    senses = max(by_part_of_speech, key=len)  # Without a tagger, the part with most senses is the best guess.
    if not senses or _can_be_abusive(word):
        return ()
    same_word = {word, _wordnet().morphy(word, senses[0].pos().replace("s", "a"))}
    lemmas = dict.fromkeys(name for sense in senses[:2] for name in sense.lemma_names())
    names = (name for name in lemmas if name.isalpha() and name.islower())
    return tuple(name for name in names if name not in same_word and not _can_be_abusive(name))


@cache
def _can_be_abusive(word: str) -> bool:
    """Whether WordNet marks any sense so: a change to such a word could change the post's label."""
    return any(usage.name() in ABUSIVE_USAGES for sense in _wordnet().synsets(word) for usage in sense.usage_domains())
