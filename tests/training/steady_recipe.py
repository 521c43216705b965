"""A recipe without dropout, so that any number of processes should reach the same weights. Each records its own."""

import os
import sys

import torch
from safetensors.torch import save_file

from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training import examples
from hftools.training import trainer as trainer_module
from hftools.training.trainer import HateTrainer
from hftools.workflows.launch import Recipe, launch


def train(run):
    model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        for name in ("dropout", "word_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)
    trainer = HateTrainer(model, run.training, run.corpus.splits["train"], run.corpus.splits["validation"], tokenizer)
    trainer.train()
    save_file(model.state_dict(), run.folder.path / f"rank{os.environ.get('RANK', 0)}.safetensors")
    return trainer


def recipe(task):
    steady = {"optim": "sgd", "learning_rate": 0.05, "num_train_epochs": 2, "bf16": False, "validation_size": 0.145}
    return Recipe("steady", Task.named(task), train, {"model": "none", **steady})


if __name__ == "__main__":
    # Small enough that the ranks take their batches in different numbers of pieces.
    examples.PIECE_TOKENS = trainer_module.PIECE_TOKENS = 300
    launch(recipe(sys.argv[1]), sys.argv[2:])
