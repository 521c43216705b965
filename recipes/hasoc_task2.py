"""HASOC Task 2: is a post hate speech (HATE), offensive (OFFN), profane (PRFN) or none of these (NONE)?

It takes any fine-grained labels. --abusive_only learns from the abusive posts alone.
With --task1_model, the submission calls a post harmless exactly when that model does.

accelerate launch recipes/hasoc_task2.py --train_file en_train.csv --test_file en_test.csv --task1_model runs/task1
accelerate launch recipes/hasoc_task2.py --dataset edos --label_column label_category --abusive_only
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
    # Cross-entropy, in which rarer labels weigh more.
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
    "hasoc_task2",
    Task.SINGLE_LABEL,
    train,
    defaults={"model": "distilbert", "metric_for_best_model": "macro_f1", "class_weighting": 0.5},
    for_encoders={"learning_rate": 6e-5, "num_train_epochs": 2, "frozen_layers": 1 / 3, "joined_share": 0.25},
    sample_column="class",
    file_column="task_2",
    description=__doc__,
)

if __name__ == "__main__":
    launch(RECIPE)
