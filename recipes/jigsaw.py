"""Jigsaw's comments: any of six kinds of toxicity, or toxic and not.

accelerate launch recipes/jigsaw.py --dataset jigsaw
accelerate launch recipes/jigsaw.py --dataset jigsaw --label_column toxic --model tfidf-dnn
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


RECIPE = Recipe("jigsaw", Task.MULTI_LABEL, train, defaults={"model": "distilbert"})

if __name__ == "__main__":
    launch(RECIPE)
