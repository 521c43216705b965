"""Tokenizers for the models that read whole words, and the vocabulary fitted for them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from hftools.tokenization.normalizer import Cleaning, build_normalizer

WORD_MARKERS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]"}
BYTE_MARKERS = {"cls_token": "<S>", "sep_token": "</S>", "pad_token": "<pad>"}

# Here \w includes combining marks, which keeps Devanagari and Vietnamese words whole. So are masked words ("id**t").
_LETTER = r"[\w\x{200c}\x{200d}&&\P{Han}]"
_WORD = rf"{_LETTER}(?:{_LETTER}|\*)*(?<!\*)|\S\p{{M}}*"


def word_splitter() -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)


def word_tokenizer(cleaning: Cleaning, words: Iterable[str] = WORD_MARKERS.values()) -> Tokenizer:
    """One id for each of `words`, which begin with the markers. [CLS] opens every post, so that none is empty."""
    ids = {word: index for index, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="[UNK]"))
    # Decomposing makes both spellings of an accent one word, and unlike composing it keeps the marks in the offsets.
    tokenizer.normalizer = normalizers.Sequence(
        [build_normalizer(cleaning), normalizers.Lowercase(), normalizers.NFD()]
    )
    tokenizer.pre_tokenizer = word_splitter()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", ids["[CLS]"])])
    return tokenizer


def byte_tokenizer(cleaning: Cleaning) -> Tokenizer:
    """ELMo's character ids: each word is a space and its UTF-8 bytes, so that no word is unknown."""
    tokens = [f"<0x{byte:02X}>" for byte in range(256)] + ["<S>", "</S>", "<word>", "</word>", "<pad>"]
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, merges=[], byte_fallback=True))
    tokenizer.normalizer = build_normalizer(cleaning)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([word_splitter(), pre_tokenizers.Metaspace(" ", split=False)])
    tokenizer.post_processor = processors.TemplateProcessing(
        "<S> $A </S>", special_tokens=[(marker, ids[marker]) for marker in ("<S>", "</S>")]
    )
    tokenizer.decoder = decoders.ByteFallback()
    return tokenizer


@dataclass(frozen=True)
class WordCounts:
    """In how many posts each word and each stem occurs. Without stemming, a word is its own stem."""

    posts: int
    words: Counter[str]
    stems: Counter[str]
    stem: Callable[[str], str]

    def frequent(self, min_count: int) -> list[str]:
        """The words whose stem is in at least `min_count` posts, commonest first."""
        kept = (word for word in self.words if self.stems[self.stem(word)] >= min_count)
        return sorted(kept, key=lambda word: (-self.words[word], word))


def count_words(texts: list[str], cleaning: Cleaning) -> WordCounts:
    """Count the words that `word_tokenizer` will find in these posts."""
    tokenizer = word_tokenizer(cleaning)
    normalize, split = tokenizer.normalizer.normalize_str, tokenizer.pre_tokenizer.pre_tokenize_str
    counts = WordCounts(len(texts), Counter(), Counter(), _porter_stemmer() if cleaning.stem else str)
    for text in texts:
        words = {word for word, _ in split(normalize(text))}
        counts.words.update(words)
        counts.stems.update(set(map(counts.stem, words)))
    return counts


def _porter_stemmer() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer  # nltk takes seconds to import.

    return cache(PorterStemmer().stem)


@dataclass(frozen=True)
class Vocabulary:
    """The table row of each word, in order of token id, and the stem that each row stands for."""

    NUM_MARKERS: ClassVar[int] = len(WORD_MARKERS)

    rows: dict[str, int]
    stems: list[str]

    @classmethod
    def of(cls, words: Iterable[str], stem: Callable[[str], str], max_rows: int) -> Self:
        """The markers, then these words for as long as there are rows for their stems."""
        rows = {marker: row for row, marker in enumerate(WORD_MARKERS.values())}
        row_of_stem = dict(rows)
        for word in words:
            if stem(word) in row_of_stem or len(row_of_stem) < max_rows:
                rows[word] = row_of_stem.setdefault(stem(word), len(row_of_stem))
        return cls(rows, list(row_of_stem))
