"""Posts with nothing to mark: cut from posts that have something and, in English, our own everyday ones.

Span data sets are drawn from abusive posts. A tagger that sees only those learns to mark the rudest word of any post.
"""

from collections.abc import Sequence
from random import Random

from hftools.augmentation.written_posts import everyday_posts
from hftools.data.schema import Span
from hftools.data.spans import OUTSIDE, spans_to_tags, split_sentences

MIN_CHARACTERS = 12
EVERYDAY_SHARE = 0.2


def spanless_posts(
    texts: Sequence[str], spans: Sequence[list[Span]], share: float, seed: int, english: bool = False
) -> list[str]:
    """As many as bring the posts without a span up to `share` of all, or as many as can be made."""
    marked = [(text, own) for text, own in zip(texts, spans, strict=True) if own]
    wanted = round(len(marked) / (1 - share)) - len(texts)
    if wanted <= 0:
        return []
    rests = [rest for text, own in marked if len(rest := unmarked_sentences(text, own)) >= MIN_CHARACTERS]
    everyday = everyday_posts(round(wanted * EVERYDAY_SHARE), seed) if english else []
    return everyday + Random(seed).sample(rests, min(wanted - len(everyday), len(rests)))


def unmarked_sentences(text: str, spans: list[Span]) -> str:
    sentences = split_sentences(text)
    tags = spans_to_tags(sentences, spans)
    return " ".join(text[start:end] for (start, end), tag in zip(sentences, tags, strict=True) if tag == OUTSIDE)
