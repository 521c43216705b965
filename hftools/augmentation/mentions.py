"""Sentences that name a group, kindly or not. In most data sets a group is named mainly to attack it."""

from itertools import islice
from random import Random
from typing import Any

from hftools.augmentation.copies import MAX_HARMLESS, Augmentation
from hftools.augmentation.counterfactuals import harmless_sentences
from hftools.augmentation.written_posts import written_posts
from hftools.data.corpus import Corpus, barred_keys
from hftools.data.duplicates import duplicate_key
from hftools.data.labels import match_label
from hftools.data.schema import UNKNOWN

# Labels that an attack on any group would get, narrowest first. "sexist" or "spam" is not among them.
COVER_HATE = ("identity_hate", "hate", "hatespeech", "hateful", "hof", "abusive", "abuse", "offensive", "off", "toxic")
HARMLESS_PER_ATTACK = 2


def group_mentions(corpus: Corpus, settings: Augmentation, seed: int) -> list[tuple[str, Any]]:
    """With their targets. `--augment identity` brings such sentences itself."""
    if not settings.mention_share or "identity" in settings.methods or not corpus.is_english:
        return []
    random, count = Random(seed), min(round(settings.mention_share * len(corpus.train_posts)), MAX_HARMLESS)
    harmless = corpus.task.harmless_target(corpus.labels)
    posts = [(text, harmless) for text in islice(harmless_sentences(random), count)]
    # Harmless sentences alone would teach that any plain sentence about a group is harmless, even a call to kill.
    if (hateful := _hateful_target(corpus)) is not None:
        attacks = [text for text, _ in written_posts(seed, kinds=["threats to a group", "insults to a group"])]
        posts += [(text, hateful) for text in random.choices(attacks, k=count // HARMLESS_PER_ATTACK)]
    barred = barred_keys(corpus)
    return [(text, target) for text, target in posts if duplicate_key(text) not in barred]


def _hateful_target(corpus: Corpus) -> Any:
    if not (names := [label for name in COVER_HATE if (label := match_label(name, corpus.labels))]):
        return None
    if corpus.task.exclusive:
        return corpus.labels.index(names[0])
    return [1 if label in names else UNKNOWN for label in corpus.labels]
