"""Score moderation models on the held-out posts of english_mix and on Davidson's tweets, which are not in the mix."""

import argparse
from statistics import mean

import numpy as np

import hftools
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task
from hftools.evaluation.reliability import auc
from hftools.evaluation.tallies import label_columns
from hftools.inference.predictors import Classifier
from hftools.models.memory import keep_freed_memory
from hftools.reporting.summary import number, text_table

LABELS = ["toxic", "hate", "insult", "threat", "obscene"]
MIN_POSITIVES = 20


def probabilities(model: Classifier, texts: list[str]) -> np.ndarray:
    names = ["hate" if label == "identity_hate" else label for label in model.labels]
    return model.probabilities(texts)[:, [names.index(label) for label in LABELS]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="runs, exports or Hub ids, such as unitary/toxic-bert")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    flags = parser.parse_args()
    quiet_libraries()
    keep_freed_memory()
    mix = load_corpus(DataArguments(dataset="english_mix"), Task.MULTI_LABEL)
    posts = mix.splits[flags.split][:]
    sources, gold = np.array(posts["source"]), np.array(posts["labels"])[:, list(map(mix.labels.index, LABELS))]
    davidson = load_corpus(DataArguments(dataset="davidson"), Task.SINGLE_LABEL)
    tweets = davidson.splits[flags.split].shuffle(seed=0)[:1000]
    abusive = np.array(tweets["label"]) != davidson.labels.index("neither")
    kind = [
        text
        for text, source, row in zip(posts["text"], sources, gold, strict=True)
        if source == "goemotions" and not row.any()
    ]

    table: dict[str, list[str]] = {}
    for name in flags.models:
        model = hftools.load(name)
        assert isinstance(model, Classifier)
        scores = probabilities(model, posts["text"])
        figures = {
            f"{source}, {label} AUC": auc(present, own)
            for source in dict.fromkeys(sources)
            for label, (present, own) in zip(
                LABELS, label_columns(scores[sources == source], gold[sources == source]), strict=True
            )
            if MIN_POSITIVES <= present.sum() < len(present)
        }
        figures["davidson, toxic AUC"] = auc(abusive, probabilities(model, tweets["text"])[:, 0])
        figures["Share of kind posts flagged"] = mean(model.flags(row["prediction"]) for row in model.predict(kind))
        for figure, value in figures.items():
            table.setdefault(figure, []).append(number(value))
    print(text_table([[flags.split, *flags.models], *([figure, *values] for figure, values in table.items())]))


if __name__ == "__main__":
    main()
