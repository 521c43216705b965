"""The model that we recommend for moderation: hate or nothate, hardened against disguises, and audited.

accelerate launch recipes/moderation.py --dataset dynahate
accelerate launch recipes/moderation.py --train_file reports.csv --label_map removed=hate,kept=nothate
"""

from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training.trainer import HateTrainer
from hftools.workflows.launch import Recipe, launch
from hftools.workflows.moderation import audit, without_hatecheck
from hftools.workflows.run import Run


def train(run: Run) -> HateTrainer:
    model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
    trainer = HateTrainer(model, run.training, run.corpus.splits["train"], run.corpus.splits["validation"], tokenizer)
    trainer.train(resume_from_checkpoint=run.checkpoint)
    return trainer


RECIPE = Recipe(
    "moderation",
    Task.SINGLE_LABEL,
    train,
    defaults={"model": "roberta", "augment": "disguise,identity"},
    for_default_model={"learning_rate": 5e-5},
    sample_column="label",
    prepare=without_hatecheck,
    afterwards=audit,
)

if __name__ == "__main__":
    launch(RECIPE)
