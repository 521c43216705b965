"""The answers for a test file without labels, in a shared task's layout."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.labels import harmless_label
from hftools.data.schema import Task
from hftools.data.writers import write_predictions
from hftools.errors import UserError
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier, Predictor
from hftools.workflows.prediction import Predict, predict_posts
from hftools.workflows.run import Run

# HASOC's name, for data that holds only abusive posts and so has none of its own.
HARMLESS = "NONE"


def write_submission(run: Run, predictor: Predictor, corpus: Corpus, folder: Path, destination: Path) -> None:
    """Into `folder`. The message names `destination`, where the file ends up."""
    name, layout = predictor.task.submission
    predict: Predict = predictor.predict
    if source := run.options.task1_model:
        harmless = corpus.left_out_label or harmless_label(corpus.labels) or HARMLESS
        predict = agreeing_with(open_task1_model(source, corpus, run.model.trust_remote_code), predict, harmless)
        say(f"A post is submitted as {harmless} exactly when {source} finds it harmless.")
    elif corpus.left_out_label:
        say(f"No post is submitted as {corpus.left_out_label}. If some may be harmless, pass --task1_model.")
    count = write_predictions(predict_posts(predict, corpus.unlabelled_posts()), folder / name, layout)
    say(f"{corpus.unlabelled_test} has no labels, so its {count:,} predictions are in {destination / name}.")


def open_task1_model(source: str, corpus: Corpus, trust_remote_code: bool) -> Classifier:
    if not corpus.unlabelled_test or corpus.task is not Task.SINGLE_LABEL:
        raise UserError(
            "--task1_model decides which posts a submission calls harmless, so it needs a --test_file without labels, "
            "and training posts with one label each. Pass those, or leave it out."
        )
    model = load(source, trust_remote_code)
    if not isinstance(model, Classifier):
        raise UserError(f"Expected a classifier as --task1_model, but {source} is a tagger.")
    return model


def agreeing_with(task1: Classifier, predict: Predict, harmless: str) -> Predict:
    """Task 1 says whether a post is abusive, and `predict` only which kind of abuse it is."""

    def label(is_abusive: bool, row: dict[str, Any]) -> str:
        if not is_abusive:
            return harmless
        kinds = {name: score for name, score in row["scores"].items() if name != harmless}
        return row["prediction"] if row["prediction"] in kinds else max(kinds, key=kinds.__getitem__)

    def agreeing(texts: Sequence[str]) -> list[dict[str, Any]]:
        rows = zip(task1.predict(texts), predict(texts), strict=True)
        return [row | {"prediction": label(task1.flags(first["prediction"]), row)} for first, row in rows]

    return agreeing
