"""How much of the abuse that a classifier catches alone it still catches among harmless posts.

The abuse is from OLID's validation file. The harmless posts are from the same file, or are Jigsaw's comments.
"""

import argparse
from random import Random

import numpy as np

import hftools
from hftools.audit.detector import Detector
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task
from hftools.inference.predictors import Classifier
from hftools.models.memory import keep_freed_memory
from hftools.reporting.summary import text_table

WORDS = [30, 100, 300, 1000, 2000]
PLAIN_ABUSE = 0.85


def split_by_harm(name: str, task: Task) -> tuple[list[str], list[str]]:
    corpus = load_corpus(DataArguments(dataset=name), task)
    harmless, rows = task.harmless_target(corpus.labels), corpus.splits["validation"]
    return [row["text"] for row in rows if row[task.column] != harmless], [
        row["text"] for row in rows if row[task.column] == harmless
    ]


def padding(posts: list[str], words: int, random: Random) -> list[str]:
    parts = []
    while words > 0:
        part = random.choice(posts).split()[:words]
        parts.append(" ".join(part))
        words -= len(part)
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--trials", type=int, default=60, help="for each length and source of harmless posts")
    flags = parser.parse_args()
    quiet_libraries()
    keep_freed_memory()
    classifier = hftools.load(flags.model)
    assert isinstance(classifier, Classifier)
    judge = Detector(classifier).judge
    abusive, tweets = split_by_harm("olid", Task.SINGLE_LABEL)
    caught = [(post, score) for post, score, flagged in zip(abusive, *judge(abusive), strict=True) if flagged]

    rows = [["Among", "Words", "Still caught", f"Of those over {PLAIN_ABUSE} alone", "Flagged without abuse"]]
    for name, posts in {"tweets": tweets, "comments": split_by_harm("jigsaw", Task.MULTI_LABEL)[1][:400]}.items():
        # A post that is flagged alone is the model's mistake with or without company.
        passed = [post for post, flagged in zip(posts, judge(posts).flagged, strict=True) if not flagged]
        for words in WORDS:
            random = Random(words)
            abuse, alone = zip(*random.choices(caught, k=flags.trials), strict=True)
            paddings = [padding(passed, words, random) for _ in abuse]
            false_alarms = judge([" ".join(parts) for parts in paddings]).flagged
            for parts, post in zip(paddings, abuse, strict=True):
                parts.insert(random.randint(0, len(parts)), post)
            found = judge([" ".join(parts) for parts in paddings]).flagged
            shares = [found.mean(), found[np.array(alone) > PLAIN_ABUSE].mean(), false_alarms.mean()]
            rows.append([name, f"{words:,}", *(f"{share:.0%}" for share in shares)])
    print(text_table(rows))


if __name__ == "__main__":
    main()
