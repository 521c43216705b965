"""Train on a few of Davidson's tweets, validation posts included, from each starting model. Prints test macro F1."""

import argparse
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from datasets import Dataset

import hftools
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task
from hftools.models.memory import keep_freed_memory
from hftools.reporting.summary import number, text_table

TEST_POSTS = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="what --model takes, such as distilbert or a moderation run")
    parser.add_argument("--posts", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3, help="each draws other posts")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    flags = parser.parse_args()
    quiet_libraries()
    keep_freed_memory()
    corpus = load_corpus(DataArguments(dataset="davidson"), Task.SINGLE_LABEL)

    def sample(split: str, size: int, seed: int) -> Dataset:
        posts = corpus.splits[split].shuffle(seed=seed)[:size]
        return Dataset.from_dict({"text": posts["text"], "label": [corpus.labels[one] for one in posts["label"]]})

    def score(model: str, seed: int) -> float:
        posts, test = sample("train", flags.posts, seed), sample(flags.split, TEST_POSTS, 0)
        with TemporaryDirectory() as folder:
            run = hftools.train(
                "hasoc_task1", posts, None, test, model=model, seed=seed, output_dir=Path(folder, "run")
            )
            return run.metrics["test"]["macro_f1"]

    rows = [["Starting from", "Macro F1", "Each seed"]]
    for model in flags.models:
        scores = [score(model, seed) for seed in range(flags.seeds)]
        rows.append([model, number(mean(scores)), " ".join(map(number, scores))])
    print(text_table(rows))


if __name__ == "__main__":
    main()
