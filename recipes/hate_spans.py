"""Hate spans: which words of a post are the hateful ones?

accelerate launch recipes/hate_spans.py --dataset toxic_spans
accelerate launch recipes/hate_spans.py --dataset vihos --model xlm-roberta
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


RECIPE = Recipe("hate_spans", Task.TAGGING, train, defaults={"model": "atlantis"})

if __name__ == "__main__":
    launch(RECIPE)
