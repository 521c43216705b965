"""Training posts cut up or joined, to teach what the file's own posts do not show."""

from dataclasses import replace

from datasets import Dataset, DatasetDict

from hftools.augmentation.copies import Augmentation
from hftools.augmentation.joining import join_posts
from hftools.augmentation.spanless import spanless_posts
from hftools.data.corpus import Corpus


def rearrange(corpus: Corpus, settings: Augmentation, token_limit: int, seed: int) -> Corpus:
    """Add a tagger's unmarked sentences, or a classifier's joined posts."""
    train, task = corpus.splits["train"], corpus.task
    texts, targets = train["text"][:], train.with_format(None)[task.column][:]
    harmless, replaced = task.harmless_target(corpus.labels), set[int]()
    if task.per_token:
        spanless = spanless_posts(texts, targets, settings.spanless_share, seed, corpus.is_english)
        added = [(text, harmless) for text in spanless]
        note = f"Few training posts have no span, so {len(added):,} more were made: unmarked sentences"
        note += ", and model-written everyday posts." if corpus.is_english else "."
    elif harmless is None and settings.joined_share:
        note = "No label's name means harmless, so no posts were joined. Name one, as in --label_map kept=NOT."
        return replace(corpus, notes=[*corpus.notes, note])
    else:
        added, replaced = join_posts(texts, targets, harmless, settings.joined_share, token_limit, seed)
        note = f"Added {len(added):,} long joined posts. {len(replaced):,} harmless posts are learnt only inside them."
    if not added:
        return corpus
    rows = [row for index, row in enumerate(train.to_list()) if index not in replaced]
    rows += [
        {"id": f"rearranged-{n}", "text": text, task.column: target, "source": "rearranged"}
        for n, (text, target) in enumerate(added)
    ]
    splits = DatasetDict({**corpus.splits, "train": Dataset.from_list(rows, features=train.features)})
    return replace(corpus, splits=splits, original_train=train, notes=[*corpus.notes, note])
