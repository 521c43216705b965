"""Simulate rounds of `hftools suggest` on a labelled data set, against labelling posts at random.

Both start from the same random posts. Every label counts, also those that go to validation or to the test split.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from joblib import Memory
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

import hftools
from hftools.cli.suggest import RANDOM_SHARE
from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import Corpus, load_corpus
from hftools.data.duplicates import duplicate_key
from hftools.data.schema import Task
from hftools.evaluation.active_learning import Selector
from hftools.evaluation.tallies import label_tallies, total_scores
from hftools.models.names import PRETRAINED
from hftools.models.precision import has_bf16
from hftools.reporting.summary import text_table

START, ROUND, BUDGET, RANDOM_BUDGETS = 300, 100, 1000, (1000, 2000)
STAND_IN = "embeddings"
EMBEDDED_TOKENS, POSTS_PER_BATCH = 64, 32

# From the positions of the training and validation posts, to the probabilities of the pool's or the scored posts.
Scorer = Callable[[str], np.ndarray]
Fit = Callable[[list[int], list[int]], Scorer]


@torch.no_grad()
def embed(texts: list[str]) -> np.ndarray:
    source = PRETRAINED["minilm"].source
    encoder, tokenizer = AutoModel.from_pretrained(source), AutoTokenizer.from_pretrained(source)
    encoder.to(torch.bfloat16 if has_bf16(encoder.device) else torch.float32)
    ids = tokenizer(texts, truncation=True, max_length=EMBEDDED_TOKENS).input_ids
    vectors = np.zeros((len(texts), encoder.config.hidden_size), dtype=np.float32)
    for rows in np.array_split(np.argsort(list(map(len, ids))), len(ids) // POSTS_PER_BATCH):
        batch = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="pt")
        summed = (encoder(**batch).last_hidden_state.float() * batch.attention_mask[..., None]).sum(1)
        vectors[rows] = torch.nn.functional.normalize(summed).numpy()
    return vectors


class Simulation:
    def __init__(self, corpus: Corpus, split: str) -> None:
        self.task, self.labels = corpus.task, corpus.labels
        splits = {"pool": corpus.splits["train"], "scored": corpus.splits[split]}
        self.texts = {name: posts["text"][:] for name, posts in splits.items()}
        self.gold = {name: np.array(posts[self.task.column][:]) for name, posts in splits.items()}
        self.keys = list(map(duplicate_key, self.texts["pool"]))

    def stand_in(self, cache: Path | None) -> Fit:
        """Logistic regression on MiniLM's embeddings, calibrated as a run is. It fits in a moment."""
        features = {name: Memory(cache, verbose=0).cache(embed)(texts) for name, texts in self.texts.items()}

        def fit(train: list[int], validation: list[int]) -> Scorer:
            models = [
                LogisticRegression(class_weight="balanced", solver="liblinear").fit(features["pool"][train], column)
                if column.any()
                else None
                for column in self.gold["pool"][train].T
            ]

            def logits(rows: Any) -> np.ndarray:
                never = np.full(rows.shape[0], -20.0)
                return np.column_stack([model.decision_function(rows) if model else never for model in models])

            held_out, gold = logits(features["pool"][validation]), self.gold["pool"][validation].tolist()
            calibration = self.task.validate(held_out, gold, self.labels, can_shift=True).calibration
            return lambda name: self.task.probabilities(calibration.apply(logits(features[name])))

        return fit

    def trained(self, model: str, seed: int, scratch: Path) -> Fit:
        def table(rows: list[int]) -> Dataset:
            columns = dict(zip(self.labels, self.gold["pool"][rows].T, strict=True))
            return Dataset.from_dict({"text": [self.texts["pool"][row] for row in rows], **columns})

        def fit(train: list[int], validation: list[int]) -> Scorer:
            flags: dict[str, Any] = {"model": model, "seed": seed, "label_column": self.labels, "disable_tqdm": True}
            # A run must have test posts. Its scores on them are not used.
            splits = table(train), table(validation), table(validation)
            run = hftools.train("jigsaw", *splits, output_dir=scratch, overwrite_output_dir=True, **flags)
            return lambda name: np.asarray(run.predictor.answers(self.texts[name])[1])

        return fit

    def macro_f1(self, scorer: Scorer) -> float:
        predicted = self.task.decide(scorer("scored"), self.labels)
        return total_scores(label_tallies(self.gold["scored"], predicted, len(self.labels)))["macro_f1"]

    def scores(self, fit: Fit, seed: int, round_size: int) -> Iterator[tuple[str, float]]:
        order = random.Random(seed).sample(range(len(self.keys)), len(self.keys))
        for budget in RANDOM_BUDGETS:
            yield f"{budget:,} random", self.macro_f1(fit(*with_validation(order[:budget])))
        train, validation = with_validation(order[:START])
        scorer, unlabelled = fit(train, validation), order[START:]
        yield f"{START} random", self.macro_f1(scorer)
        for spent in range(START, BUDGET, round_size):
            count = min(round_size, BUDGET - spent)
            selector: Selector[int] = Selector(self.labels, count, round(count * RANDOM_SHARE), seed)
            selector.offer(unlabelled, [self.keys[row] for row in unlabelled], scorer("pool")[unlabelled])
            uncertain, drawn = selector.picks()
            train, validation = train + uncertain, validation + drawn[::2]
            unlabelled = sorted(set(unlabelled).difference(uncertain, drawn))
            scorer = fit(train, validation)
        yield f"{BUDGET:,} with suggest", self.macro_f1(scorer)


def with_validation(rows: list[int]) -> tuple[list[int], list[int]]:
    held = round(len(rows) * DataArguments.validation_size)
    return rows[held:], rows[:held]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=["cad", "ghc"], help="multi-label ones")
    parser.add_argument("--model", default="tfidf-lr", help=f"as in training, or {STAND_IN} for a quick stand-in")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--round", type=int, default=ROUND, help="how many posts are labelled between trainings")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the embeddings for the next time")
    flags = parser.parse_args()
    quiet_libraries()
    rows = [["Labels", "Macro F1", "Each seed"]]
    for name in flags.datasets:
        simulation = Simulation(load_corpus(DataArguments(dataset=name), Task.MULTI_LABEL), flags.split)
        stand_in, scores = simulation.stand_in(flags.cache) if flags.model == STAND_IN else None, defaultdict(list)
        for seed in range(flags.seeds):
            with TemporaryDirectory() as scratch:
                fit = stand_in or simulation.trained(flags.model, seed, Path(scratch))
                for method, score in simulation.scores(fit, seed, flags.round):
                    scores[method].append(score)
        for method, each in scores.items():
            rows.append([f"{name}, {method}", f"{np.mean(each):.3f}", " ".join(f"{score:.3f}" for score in each)])
    print(text_table(rows))


if __name__ == "__main__":
    main()
