"""HASOC Task 1: is a post hateful or offensive (HOF), or not (NOT)?

accelerate launch recipes/hasoc_task1.py --dataset olid
accelerate launch recipes/hasoc_task1.py --train_file en_train.csv --test_file en_test.csv
"""

from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training.trainer import HateTrainer
from hftools.workflows.launch import Recipe, launch
from hftools.workflows.run import Run


def train(run: Run) -> HateTrainer:
    model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    trainer = HateTrainer(model, run.training, run.corpus.splits["train"], run.corpus.splits["validation"], tokenizer)
    trainer.train(resume_from_checkpoint=run.checkpoint)
    return trainer


RECIPE = Recipe("hasoc_task1", Task.SINGLE_LABEL, train, defaults={"model": "distilbert"})

if __name__ == "__main__":
    launch(RECIPE)
