"""Fill in the moderation labels that a data set lacks: by what its own labels imply, then by a teacher's scores.

Hate implies `toxic`, while "not hate" leaves it unknown. Unfilled, most known `toxic` labels would be positive.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from datasets import Dataset, DatasetDict

from hftools.augmentation.identities import find_mentions
from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.schema import UNKNOWN
from hftools.inference.loading import load
from hftools.inference.predictors import TARGET_PREFIX, Classifier
from hftools.inference.sharding import sharded

MIX = "english_mix"
TEACHER = "unitary/toxic-bert"
# Not hate, which it takes any mention of a group for.
TAUGHT = ["toxic", "insult", "threat", "obscene"]
KINDS_OF_TOXIC = ["hate", "insult", "threat"]
# Between these the teacher is unsure, and the label stays unknown.
SURELY_NOT, SURELY = 0.1, 0.8


def fill_unknown_labels(corpus: Corpus) -> Corpus:
    """Only where the data includes our mix. The test split keeps people's labels alone."""
    if MIX not in corpus.name.split(" + "):
        return corpus
    splits, columns = dict(corpus.splits), np.array([corpus.labels.index(label) for label in TAUGHT])
    filled, teacher = 0, None
    for name in ("train", "validation"):
        texts, targets = splits[name]["text"][:], implied(np.array(splits[name]["labels"][:]), corpus.labels)
        if len(rows := np.flatnonzero((targets[:, columns] == UNKNOWN).any(axis=1))):
            say(f"{TEACHER} is labelling {len(rows):,} {name} posts.")
            teacher = teacher or load(TEACHER)
            assert isinstance(teacher, Classifier)
            scores = np.array(sharded(teacher.probabilities, [without_groups(texts[row]) for row in rows]))
            scores = scores[:, [teacher.labels.index(label) for label in TAUGHT]]
            theirs = np.select([scores < SURELY_NOT, scores > SURELY], [0, 1], UNKNOWN)
            own = targets[np.ix_(rows, columns)]
            targets[np.ix_(rows, columns)] = np.where(own == UNKNOWN, theirs, own)
            filled += ((own == UNKNOWN) & (theirs != UNKNOWN)).sum()
        table = splits[name].data.table
        position = table.column_names.index("labels")
        splits[name] = Dataset(
            table.set_column(position, "labels", pa.array(targets.tolist(), corpus.task.arrow_type()))
        )
    note = f"Unknown labels of training and validation posts that are model-labelled, by {TEACHER}: {filled:,}."
    return replace(corpus, splits=DatasetDict(splits), notes=[*corpus.notes, note] if filled else corpus.notes)


def implied(targets: np.ndarray, labels: list[str]) -> np.ndarray:
    """Any kind of toxicity is `toxic`. What is not `toxic` is of no kind, and what is not `hate` has no target."""
    targets, column = targets.copy(), {label: index for index, label in enumerate(labels)}

    def fill(label: str, rows: np.ndarray, value: int) -> None:
        targets[rows & (targets[:, column[label]] == UNKNOWN), column[label]] = value

    for kind in KINDS_OF_TOXIC:
        fill("toxic", targets[:, column[kind]] == 1, 1)
    for kind in KINDS_OF_TOXIC:
        fill(kind, targets[:, column["toxic"]] == 0, 0)
    for label in labels:
        if label.startswith(TARGET_PREFIX):
            fill(label, targets[:, column["hate"]] == 0, 0)
    return targets


def without_groups(text: str) -> str:
    """The teacher scores a post higher for naming a group, so it is shown none."""
    for mention in reversed(find_mentions(text)):
        text = text[: mention.start] + ("local" if mention.form == "adjective" else "people") + text[mention.end :]
    return text
