"""The model that we recommend for moderation: hardened against disguises, and audited.

On english_mix it scores abuse, hate, threats and the targeted group, and marks the words. Other data keep their labels.

accelerate launch recipes/moderation.py --dataset english_mix
accelerate launch recipes/moderation.py --dataset english_mix --train_file ours.csv
"""

from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training.loss import TaskLoss
from hftools.training.trainer import HateTrainer
from hftools.workflows.launch import launch
from hftools.workflows.moderation import audit, complete_mix, without_hatecheck
from hftools.workflows.recipe import Recipe
from hftools.workflows.run import Run


def train(run: Run) -> HateTrainer:
    data, args = run.corpus.splits, run.training
    model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    # Cross-entropy, in which the rarer label weighs more.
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
    "moderation",
    Task.SINGLE_LABEL,
    train,
    defaults={
        "model": "roberta",
        "augment": "disguise,identity",
        "metric_for_best_model": "macro_f1",
        "class_weighting": 0.5,
    },
    for_encoders={"learning_rate": 6e-5, "num_train_epochs": 2, "frozen_layers": 1 / 3, "joined_share": 0.25},
    for_default_model={"learning_rate": 5e-5},
    for_datasets={
        "english_mix": {
            "num_train_epochs": 1,
            "augment_share": 0.7,
            "joined_share": 0.06,
            "backward_share": 1,
            "save_strategy": "steps",
            "tagger_dataset": "toxic_spans",
            # Half the size of RoBERTa, to train and to run.
            "tagger_model": "distilbert",
        }
    },
    sample_column="label",
    prepare=lambda corpus: complete_mix(without_hatecheck(corpus)),
    afterwards=audit,
    description=__doc__,
)

if __name__ == "__main__":
    launch(RECIPE)
