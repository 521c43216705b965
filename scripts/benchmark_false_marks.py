"""The share of harmless comments in which a tagger marks something: Jigsaw's test comments that have no label."""

import argparse
from statistics import mean

import hftools
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import Task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="taggers, or classifiers that have one")
    models = parser.parse_args().models
    quiet_libraries()
    comments = load_corpus(DataArguments(dataset="jigsaw"), Task.MULTI_LABEL).splits["test"]
    harmless = [row["text"] for row in comments if not any(row["labels"]) and 60 <= len(row["text"]) <= 400]
    for model in models:
        marked = mean(bool(row["spans"]) for row in hftools.load(model).predict(harmless))
        print(f"{model}: {marked:.1%} of {len(harmless):,} harmless comments get a span.")


if __name__ == "__main__":
    main()
