"""Davidson's tweets: hate, offensive or neither. Only one in seventeen is hate, so watch its recall.

accelerate launch recipes/davidson.py --dataset davidson --vectors glove.6B.100d
accelerate launch recipes/davidson.py --dataset davidson --model lstm,cnn,tfidf-lr --seeds 3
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
    # Cross-entropy. Without class weights, a model hardly ever answers "hate".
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
    "davidson",
    Task.SINGLE_LABEL,
    train,
    # Each of the paper's models brings its own rate, batch size and epochs, from hftools/models/names.py.
    defaults={"model": "glove-lstm", "metric_for_best_model": "macro_f1", "class_weighting": 0.5},
    for_encoders={"learning_rate": 6e-5, "num_train_epochs": 2, "frozen_layers": 1 / 3, "joined_share": 0.25},
    sample_column="class",
    description=__doc__,
)

if __name__ == "__main__":
    launch(RECIPE)
