"""A toy corpus and small versions of every custom model."""

import random

import numpy as np
import torch
from datasets import Dataset, DatasetDict

from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.models.arguments import ModelArguments
from hftools.models.building import build_model
from hftools.tokenization.normalizer import Cleaning

FILLER = ["you", "are", "a", "the", "very", "person", "people", "today", "talking", "talks"]
CUES = ["idiot", "friend", "clown"]
UNSEEN = "stranger"
BLOCKS = "hidden_size=16,feedforward_size=16"
SMALL = {
    "elmo": "hidden_size=16,dense_size=16,second_dense_size=16,dropout=0.0,max_position_embeddings=128",
    "fasttext": "num_buckets=101",
    "sparse-attention": BLOCKS,
    "atlantis": f"{BLOCKS},num_blocks=2,lstm_size=8",
    "transformer": f"{BLOCKS},num_blocks=2",
}


def toy_corpus(task=Task.SINGLE_LABEL, is_sample=False):
    """Each post has one cue word, which gives away its target."""
    chance, rows = random.Random(0), []
    for index in range(36):
        cue = CUES[index % 3]
        words = chance.sample(FILLER, chance.randint(0, 4))
        words.insert(chance.randint(0, len(words)), cue)
        text = " ".join(words)
        span = {"start": text.index(cue), "end": text.index(cue) + len(cue), "label": "HATE"}
        targets = {
            "label": index % 3,
            "labels": [int(cue != "friend"), int(cue == "clown"), 0],
            "spans": [span] * (cue != "friend"),
        }
        rows.append({"id": str(index), "text": text, task.column: targets[task.column]})
    held_out = Dataset.from_list([rows[0] | {"text": "heldout heldout"}] * 2)
    return Corpus(
        splits=DatasetDict(train=Dataset.from_list(rows), validation=held_out, test=held_out),
        task=task,
        labels=["HATE"] if task == Task.TAGGING else ["rude", "kind", "mocking"],
        name="toy",
        is_sample=is_sample,
        notes=[],
        unlabelled_test=None,
    )


def write_vectors(path, words=(*FILLER, *CUES, UNSEEN), size=12):
    vectors = dict(zip(words, np.random.default_rng(0).normal(size=(len(words), size)).round(3), strict=True))
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items()))
    return {word: torch.tensor(vector, dtype=torch.float32) for word, vector in vectors.items()}


def build(name, corpus, cleaning=None, **flags):
    torch.manual_seed(0)
    arguments = ModelArguments(model=name, **{"model_settings": SMALL.get(name)} | flags)
    return build_model(arguments, cleaning or Cleaning(), corpus)
