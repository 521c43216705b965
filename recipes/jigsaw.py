"""Jigsaw's comments: any of six kinds of toxicity, or toxic and not.

accelerate launch recipes/jigsaw.py --dataset jigsaw
accelerate launch recipes/jigsaw.py --dataset jigsaw --label_column toxic --model tfidf-dnn
"""

from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training.loss import TaskLoss
from hftools.training.trainer import HateTrainer
from hftools.workflows.launch import launch
from hftools.workflows.recipe import Recipe
from hftools.workflows.run import Run


def train(run: Run) -> HateTrainer:
    data, args = run.corpus.splits, run.training
    model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    # Binary cross-entropy for each label, in which a rare label's positive posts weigh more.
    loss = TaskLoss(run.corpus.task, data["train"], args.class_weighting, args.label_smoothing_factor)
    trainer = HateTrainer(
        model,
        args,
        train_dataset=data["train"],
        eval_dataset=data["validation"],
        processing_class=tokenizer,
        compute_loss_func=loss,
        compute_metrics=run.compute_metrics,
        callbacks=run.callbacks,
    )
    trainer.train(resume_from_checkpoint=run.checkpoint)
    return trainer


RECIPE = Recipe(
    "jigsaw",
    Task.MULTI_LABEL,
    train,
    defaults={"model": "distilbert", "metric_for_best_model": "macro_f1", "class_weighting": 0.5},
    for_encoders={"learning_rate": 1e-4, "num_train_epochs": 2, "frozen_layers": 1 / 3, "joined_share": 0.25},
    sample_column="toxic,severe_toxic,obscene,threat,insult,identity_hate",
    description=__doc__,
)

if __name__ == "__main__":
    launch(RECIPE)
