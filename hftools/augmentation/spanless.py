"""Posts with nothing to mark: cut from posts that have something and, in English, our own everyday ones.

Span data sets are drawn from abusive posts. A tagger that sees only those learns to mark the rudest word of any post.
"""

from collections.abc import Sequence
from random import Random

from hftools.augmentation.written_posts import everyday_posts
from hftools.data.schema import Span
from hftools.data.spans import OUTSIDE, spans_to_tags, split_sentences

MIN_CHARACTERS = 12
EVERYDAY_SHARE = 0.6
FRAGMENT_WORDS = (1, 1, 2, 3, 5, 8)


def spanless_posts(
    texts: Sequence[str], spans: Sequence[list[Span]], share: float, seed: int, english: bool = False
) -> list[str]:
    """Sentences that bring the posts without a span up to `share` of all, and short posts in proportion to them."""
    marked = [(text, own) for text, own in zip(texts, spans, strict=True) if own]
    wanted = round(len(marked) / (1 - share)) - len(texts)
    if wanted <= 0:
        return []
    rests = [rest for text, own in marked if len(rest := unmarked_sentences(text, own)) >= MIN_CHARACTERS]
    everyday = everyday_posts(round(wanted * EVERYDAY_SHARE), seed) if english else []
    random = Random(seed)
    sentences = random.sample(rests, min(wanted, len(rests)))
    return [*everyday, *sentences, *(fragment(sentence, random) for sentence in sentences)]


def fragment(text: str, random: Random) -> str:
    """A few words. The short posts of a span data set are marked nearly whole, and so would "hello" be."""
    words, length = text.split(), random.choice(FRAGMENT_WORDS)
    start = random.randint(0, max(0, len(words) - length))
    return " ".join(words[start : start + length])


def unmarked_sentences(text: str, spans: list[Span]) -> str:
    sentences = split_sentences(text)
    tags = spans_to_tags(sentences, spans)
    return " ".join(text[start:end] for (start, end), tag in zip(sentences, tags, strict=True) if tag == OUTSIDE)
