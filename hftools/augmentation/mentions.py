"""Sentences that name a group, kindly or not. In most data sets a group is named mainly to attack it."""

from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any

from hftools.augmentation.counterfactuals import harmless_sentences
from hftools.augmentation.written_posts import SOURCE, written_posts
from hftools.data.labels import HATE_LABELS, match_label
from hftools.data.schema import UNKNOWN

if TYPE_CHECKING:
    from hftools.data.corpus import Corpus

# Labels that an attack on any group would get, narrowest first. "sexist" or "spam" is not among them.
COVER_HATE = ("identity_hate", *HATE_LABELS, "hof", "abusive", "abuse", "offensive", "off", "toxic")
# They come from a few hundred frames. More would teach that any tidy sentence about a group is harmless.
MAX_HARMLESS = 4000
HARMLESS_PER_ATTACK = 2
MENTIONS_CREDIT = "It also learnt sentences that name a group, which are model-written and model-labelled"


def group_mentions(corpus: Corpus, count: int, random: Random) -> list[tuple[str, Any]]:
    """`count` harmless sentences, then attacks, each with its target."""
    count, harmless = min(count, MAX_HARMLESS), corpus.task.harmless_target(corpus.labels)
    posts = [(text, harmless) for text in islice(harmless_sentences(random), count)]
    has_attacks = any(source.name == SOURCE for source in corpus.sources)
    # Harmless sentences alone would teach that any plain sentence about a group is harmless, even a call to kill.
    if not has_attacks and (hateful := _hateful_target(corpus)) is not None:
        attacks = [text for text, _ in written_posts(seed=0, kinds=["threats to a group", "insults to a group"])]
        posts += [(text, hateful) for text in random.choices(attacks, k=count // HARMLESS_PER_ATTACK)]
    return posts


def _hateful_target(corpus: Corpus) -> Any:
    names = [label for name in COVER_HATE if (label := match_label(name, corpus.labels))]
    if not names or corpus.task.per_token:
        return None
    if corpus.task.exclusive:
        return corpus.labels.index(names[0])
    return [1 if label in names else UNKNOWN for label in corpus.labels]
