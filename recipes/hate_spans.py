"""Hate spans: which words of a post are the hateful ones?

accelerate launch recipes/hate_spans.py --dataset toxic_spans
accelerate launch recipes/hate_spans.py --dataset vihos --model xlm-roberta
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
    # Cross-entropy over BIO tags, plus each post's soft F1 or, if it has no span, a penalty for marking any.
    loss = TaskLoss(run.corpus.task, data["train"], label_smoothing=args.label_smoothing_factor)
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
    "hate_spans",
    Task.TAGGING,
    train,
    defaults={"model": "atlantis", "metric_for_best_model": "char_f1", "spanless_share": 0.35},
    # Tagging is mostly a matter of words, and loses nothing with half of the layers frozen.
    for_encoders={"learning_rate": 2e-4, "num_train_epochs": 2, "frozen_layers": 1 / 2},
    sample_column="spans",
    description=__doc__,
)

if __name__ == "__main__":
    launch(RECIPE)
