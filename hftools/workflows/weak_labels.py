"""Fill in the moderation labels that a data set lacks: by what its own labels imply, then by a teacher's scores.

Hate implies `toxic`, while "not hate" leaves it unknown. Unfilled, most known `toxic` labels would be positive.
"""

from dataclasses import replace

import numpy as np
from datasets import Dataset, DatasetDict

from hftools.augmentation.identities import find_mentions, mentioned_groups
from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.labels import TARGET_PREFIX
from hftools.data.schema import UNKNOWN
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier
from hftools.inference.sharding import sharded
from hftools.workflows.teachers import quickened

TEACHER = "unitary/toxic-bert"
# Not hate, which it takes any mention of a group for.
TAUGHT = ["toxic", "insult", "threat", "obscene"]
KINDS_OF_TOXIC = ["hate", "insult", "threat"]
FALSE_ALARM_COPIES = 4
# Long posts take most of the teacher's time, so it reads one only if people have not said whether it is toxic.
LONG_POST_CHARACTERS = 150
TARGET_OF_CATEGORY = {
    "ethnicity": "target_race",
    "religion": "target_religion",
    "gender": "target_gender",
    "sexuality": "target_sexuality",
    "nationality": "target_origin",
    "migration": "target_origin",
    "disability": "target_disability",
}
KINDS = [*TAUGHT, "hate"]
LABELS = [*KINDS, *TARGET_OF_CATEGORY.values()]
# Most posts that name them are about someone else.
SELDOM_TARGETED = ("men", "white people", "straight people")
# Seeds, folds and trials share their posts, and labelling them takes minutes.
_TEACHER_SCORES: dict[str, np.ndarray] = {}


def fill_unknown_labels(corpus: Corpus) -> Corpus:
    """Training posts get the teacher's probabilities, and validation posts its decisions. Test posts get nothing."""
    labels, columns = corpus.labels, [corpus.labels.index(label) for label in TAUGHT]
    public = [source.name for source in corpus.sources if source.known_as]
    splits, filled, notes = dict(corpus.splits), 0, []
    for name in ("train", "validation"):
        posts = splits[name].to_dict()
        targets, texts = implied(np.array(posts["labels"], float), labels), np.array(posts["text"], object)
        given, repeated = targets[:, columns], []
        asked = (given[:, TAUGHT.index("toxic")] == UNKNOWN) | [len(text) <= LONG_POST_CHARACTERS for text in texts]
        scores = np.full_like(given, UNKNOWN)
        scores[asked] = teacher_scores(texts[asked].tolist())
        targets[:, columns] = np.where(given == UNKNOWN, scores, given)
        filled += (given[asked] == UNKNOWN).sum()
        if name == "train":
            targets, repeated = with_named_targets(targets, posts["text"], labels), false_alarms(given, scores)
            notes.append(
                f"Harmless posts that it flags, each learnt {FALSE_ALARM_COPIES} more times: {len(repeated):,}."
            )
        else:
            targets, rows = targets.round().astype(int), np.isin(posts["source"], public)
            targets[rows] = like_traffic(targets[rows], labels)
            notes.append("Of the public sets' toxic validation posts, two in three count for hate and targets alone.")
        split = Dataset.from_dict(posts | {"labels": targets.tolist()})
        splits[name] = split.select([*range(len(split)), *repeated * FALSE_ALARM_COPIES]).flatten_indices()
    credit = (
        f"{filled:,} missing labels of training and validation posts are model-labelled, by {TEACHER}. "
        "A hateful training post's missing targets are the groups that it names."
    )
    return replace(corpus, splits=DatasetDict(splits), notes=[*corpus.notes, credit, *notes], weak_labels=credit)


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


def teacher_scores(texts: list[str]) -> np.ndarray:
    if new := [text for text in dict.fromkeys(texts) if text not in _TEACHER_SCORES]:
        say(f"{TEACHER} is labelling {len(new):,} posts.")
        shown = list(map(without_groups, new))
        with quickened(load(TEACHER), TEACHER, shown, trust_remote_code=False) as teacher:
            assert isinstance(teacher, Classifier)
            scores = np.array(sharded(teacher.probabilities, shown))
        # Rounded, so that the last bits of another machine's arithmetic seldom keep a run from resuming.
        _TEACHER_SCORES.update(zip(new, scores[:, list(map(teacher.labels.index, TAUGHT))].round(2), strict=True))
    return np.array([_TEACHER_SCORES[text] for text in texts]).reshape(-1, len(TAUGHT))


def false_alarms(given: np.ndarray, scores: np.ndarray) -> list[int]:
    """Harmless posts that the teacher flags. Where it also sees an insult, the label is more likely at fault."""
    flagged = (scores[:, TAUGHT.index("toxic")] > 0.5) & (scores[:, TAUGHT.index("insult")] < 0.5)
    return np.flatnonzero(flagged & (given == 0).all(axis=1)).tolist()


def like_traffic(targets: np.ndarray, labels: list[str]) -> np.ndarray:
    """Labels to calibrate on. Abuse is rarer in traffic than in data sets, and targets are read only beside a flag.

    Hate keeps all its posts: the sets that have most of it also have harmless posts written to look like it.
    """
    toxic, is_target = targets[:, labels.index("toxic")] == 1, np.char.startswith(labels, TARGET_PREFIX)
    surplus = toxic & (toxic.cumsum() % 3 != 1)
    return np.where(np.outer(surplus, np.isin(labels, TAUGHT)) | np.outer(~toxic, is_target), UNKNOWN, targets)


def without_groups(text: str) -> str:
    """The teacher scores a post higher for naming a group, so it is shown none."""
    for mention in reversed(find_mentions(text)):
        text = text[: mention.start] + ("local" if mention.form == "adjective" else "people") + text[mention.end :]
    return text


def with_named_targets(targets: np.ndarray, texts: list[str], labels: list[str]) -> np.ndarray:
    """A hateful post that names one kind of group attacks that kind. Of several kinds, it stays unknown which."""
    targets, columns = targets.copy(), {name: labels.index(name) for name in TARGET_OF_CATEGORY.values()}
    for row in np.flatnonzero(targets[:, labels.index("hate")] == 1):
        groups = [group for group in mentioned_groups(texts[row]) if group.name not in SELDOM_TARGETED]
        named = {TARGET_OF_CATEGORY.get(group.category) for group in groups}
        for name, column in columns.items():
            if named and targets[row, column] == UNKNOWN and (name not in named or len(named) == 1):
                targets[row, column] = name in named
    return targets
