"""What the Trainer costs a small model: one epoch of Davidson, against a bare loop over the same batches."""

import argparse
import gc
import tempfile
import time

import torch
from torch.utils.data import BatchSampler

from hftools.console import quiet_libraries
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.models.building import build_model
from hftools.reporting.summary import text_table
from hftools.training.examples import LengthSampler
from hftools.training.trainer import HateTrainer
from hftools.workflows.planning import plan_runs
from hftools.workflows.training import find_recipe

RECIPE = find_recipe("davidson")


def bare_seconds(model: torch.nn.Module, trainer: HateTrainer) -> float:
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / trainer.state.max_steps)
    size = trainer.args.per_device_train_batch_size
    started = time.perf_counter()
    lengths = [len(example.ids) for example in trainer.train_dataset]
    for rows in BatchSampler(LengthSampler(lengths, size, seed=0), size, drop_last=False):
        model(**trainer.data_collator([trainer.train_dataset[row] for row in rows])).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), trainer.args.max_grad_norm)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="glove-lstm,bilstm,cnn,sparse-attention,fasttext,tfidf-lr,tfidf-dnn")
    quiet_libraries()
    gc.freeze()  # As a recipe does.
    corpus = load_corpus(DataArguments(dataset="davidson"), RECIPE.task)
    rows = [["Model", "Trainer s", "Bare loop s", "Ratio"]]
    with tempfile.TemporaryDirectory() as scratch:
        flags = {"output_dir": scratch, "seed": 0, "num_train_epochs": 1, "use_cpu": True, "disable_tqdm": True}
        for run in plan_runs(RECIPE, {}, flags | vars(parser.parse_args()), corpus):
            trainer = RECIPE.train(run)
            bare = bare_seconds(build_model(run.model, run.cleaning, corpus)[0], trainer)
            rows.append([run.name, f"{trainer.step_seconds:.2f}", f"{bare:.2f}", f"{trainer.step_seconds / bare:.2f}"])
    print(text_table(rows))


if __name__ == "__main__":
    main()
