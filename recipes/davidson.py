"""Davidson's tweets: hate, offensive or neither. Only one in seventeen is hate, so watch its recall.

accelerate launch recipes/davidson.py --dataset davidson --vectors glove.6B.100d
accelerate launch recipes/davidson.py --dataset davidson --model lstm,cnn,tfidf-lr --seeds 3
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


RECIPE = Recipe("davidson", Task.SINGLE_LABEL, train, defaults={"model": "glove-lstm"}, sample_column="class")

if __name__ == "__main__":
    launch(RECIPE)
