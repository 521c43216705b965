"""Training posts cut up, joined or written, to teach what the file's own posts do not show."""

from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import Any

from datasets import Dataset, DatasetDict

from hftools.augmentation.copies import Augmentation
from hftools.augmentation.joining import join_posts
from hftools.augmentation.mentions import MENTIONS_CREDIT, group_mentions
from hftools.augmentation.spanless import spanless_posts
from hftools.data.corpus import Corpus, barred_keys
from hftools.data.duplicates import duplicate_key


def rearrange(corpus: Corpus, settings: Augmentation, token_limit: int, seed: int) -> Corpus:
    """Add a tagger's unmarked sentences, or a classifier's joined posts and sentences that name a group."""
    train, task = corpus.splits["train"], corpus.task
    texts, targets = train["text"][:], train.with_format(None)[task.column][:]
    harmless = task.harmless_target(corpus.labels)
    if task.per_token:
        spanless = spanless_posts(texts, targets, settings.spanless_share, seed, corpus.is_english)
        note = f"Few training posts have no span, so {len(spanless):,} more were made: unmarked sentences"
        note += ", and model-written everyday posts." if corpus.is_english else "."
        return _with_added(corpus, [(text, harmless) for text in spanless], note)
    if harmless is None:
        note = "No label's name means harmless, so no posts were joined or added. Name one, as in --label_map kept=NOT."
        is_missed = (settings.joined_share or settings.mention_share) and not corpus.left_out_label
        return replace(corpus, notes=[*corpus.notes, note]) if is_missed else corpus
    joined, replaced = join_posts(texts, targets, harmless, settings.joined_share, token_limit, seed)
    note = f"Added {len(joined):,} long joined posts. {len(replaced):,} harmless posts are learnt only inside them."
    corpus = _with_added(corpus, joined, note, replaced)
    # `--augment identity` brings such sentences itself.
    if not settings.mention_share or "identity" in settings.methods or not corpus.is_english:
        return corpus
    barred, count = barred_keys(corpus), round(settings.mention_share * len(corpus.train_posts))
    mentions = [post for post in group_mentions(corpus, count, Random(seed)) if duplicate_key(post[0]) not in barred]
    note = f"Added {len(mentions):,} sentences that name a group, which are model-written and model-labelled."
    return _with_added(replace(corpus, added_posts=MENTIONS_CREDIT), mentions, note)


def _with_added(corpus: Corpus, added: list[tuple[str, Any]], note: str, replaced: Collection[int] = ()) -> Corpus:
    if not added:
        return corpus
    train = corpus.splits["train"]
    rows = [row for index, row in enumerate(train.to_list()) if index not in replaced]
    rows += [
        {"id": f"rearranged-{number}", "text": text, corpus.task.column: target, "source": "rearranged"}
        for number, (text, target) in enumerate(added, len(rows))
    ]
    splits = DatasetDict({**corpus.splits, "train": Dataset.from_list(rows, features=train.features)})
    return replace(corpus, splits=splits, original_train=corpus.train_posts, notes=[*corpus.notes, note])
