"""Score moderation models on the held-out posts of english_mix, and on Davidson's tweets, which are not in the mix."""

import argparse
from statistics import mean

import numpy as np

import hftools
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.labels import TARGET_PREFIX
from hftools.data.schema import UNKNOWN, Task
from hftools.evaluation.reliability import auc
from hftools.evaluation.tallies import label_columns, label_tallies, total_scores
from hftools.inference.predictors import Classifier
from hftools.models.memory import keep_freed_memory
from hftools.reporting.summary import number, text_table

LABELS = ["toxic", "hate", "insult", "threat", "obscene"]
KIND = {"admiration", "caring", "gratitude", "joy", "love", "optimism"}
MIN_POSITIVES = 15
TWEETS = 1500


class Benchmark:
    def __init__(self, split: str) -> None:
        mix = load_corpus(DataArguments(dataset="english_mix"), Task.MULTI_LABEL)
        posts, self.labels = mix.splits[split][:], mix.labels
        self.texts, self.sources, self.gold = posts["text"], np.array(posts["source"]), np.array(posts["labels"])
        # The people of these sets judged abuse, where the mix leaves open whether their other posts are rude.
        toxic = self.gold[:, self.labels.index("toxic")]
        toxic[np.isin(self.sources, ["cad", "hatexplain"]) & (toxic == UNKNOWN)] = 0
        davidson = load_corpus(DataArguments(dataset="davidson"), Task.SINGLE_LABEL)
        self.tweets = davidson.splits[split].shuffle(seed=0)[:TWEETS]
        self.abusive = np.array(self.tweets["label"]) != davidson.labels.index("neither")
        if split == "test":
            emotions = load_corpus(DataArguments(dataset="goemotions"), Task.MULTI_LABEL)
            named = (
                (row["text"], emotions.task.to_named(row["labels"], emotions.labels)) for row in emotions.splits[split]
            )
            self.kind = [text for text, names in named if set(names) <= KIND]
        else:
            self.kind = [self.texts[row] for row in np.flatnonzero(self.sources == "goemotions_kind")]

    def figures(self, model: Classifier) -> dict[str, float | None]:
        names = ["hate" if label == "identity_hate" else label for label in model.labels]
        scores, figures = model.probabilities(self.texts), dict[str, float | None]()
        for label in LABELS:
            for source in dict.fromkeys(self.sources):
                rows = self.sources == source
                column, gold = scores[rows][:, [names.index(label)]], self.gold[rows][:, [self.labels.index(label)]]
                [(present, own)] = label_columns(column, gold)
                if MIN_POSITIVES <= present.sum() < len(present):
                    figures[f"{label} AUC, {source}"] = auc(present, own)
        figures["hate AUC, mean"] = mean(one for name, one in figures.items() if one and name.startswith("hate"))
        toxicity = model.probabilities(self.tweets["text"])[:, names.index("toxic")]
        figures["toxic AUC, davidson"] = auc(self.abusive, toxicity)
        figures["Kind posts flagged"] = mean(model.flags(row["prediction"]) for row in model.predict(self.kind))
        if targets := [label for label in names if label.startswith(TARGET_PREFIX)]:
            hateful = self.gold[:, self.labels.index("hate")] == 1
            gold = self.gold[hateful][:, list(map(self.labels.index, targets))]
            predicted = model.decide(scores[hateful])[:, list(map(names.index, targets))]
            figures["Targets among hateful posts, macro F1"] = total_scores(
                label_tallies(gold, predicted, len(targets))
            )["macro_f1"]
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="runs, exports or Hub ids, such as unitary/toxic-bert")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    flags = parser.parse_args()
    quiet_libraries()
    keep_freed_memory()
    benchmark, columns = Benchmark(flags.split), []
    for name in flags.models:
        model = hftools.load(name)
        assert isinstance(model, Classifier)
        columns.append(benchmark.figures(model))
    rows = [[figure, *(number(column.get(figure)) for column in columns)] for figure in columns[0]]
    print(text_table([[flags.split, *flags.models], *rows]))


if __name__ == "__main__":
    main()
