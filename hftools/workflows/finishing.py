"""Save a trained model, score the saved copy as users will run it, and write up the results."""

import json
import resource
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hftools.console import say
from hftools.data.posts import read_posts
from hftools.data.schema import Task
from hftools.data.writers import write_predictions
from hftools.evaluation.collapse import collapse_of
from hftools.evaluation.metrics import headline, measure
from hftools.evaluation.operating_points import fit_operating_point, measure_thresholds
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored, score_split
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier, Predictor
from hftools.models.baselines import Baseline
from hftools.reporting.card import write_card
from hftools.reporting.report import write_report
from hftools.reporting.summary import summarize
from hftools.training.checkpoints import saving_to
from hftools.training.trainer import HateTrainer
from hftools.workflows.prediction import predict_posts
from hftools.workflows.promise import check_promise, trained_answers
from hftools.workflows.run import Run
from hftools.workflows.run_folder import METRICS_FILE, write_json


def finish(run: Run, trained: HateTrainer | Baseline, seconds: float) -> None:
    folder, corpus = run.folder.staging, run.corpus
    save(run, trained)
    predictor = load(folder, run.model.trust_remote_code, device=str(run.training.device))
    validation = score_split(predictor, corpus.splits["validation"])
    point = set_operating_point(folder, predictor, validation, run.options.operating_point)
    started = time.perf_counter()
    test = score_split(predictor, corpus.splits["test"])
    posts_per_second = len(test.texts) / (time.perf_counter() - started)
    if point:
        point["test"] = measure_thresholds(np.asarray(test.probabilities), test.gold, test.labels, point["thresholds"])

    record = run.record() | {"remote_code": "auto_map" in json.loads((folder / "config.json").read_bytes())}
    data = {name: getattr(corpus, name) for name in ("name", "credit", "is_sample", "notes")}
    metrics: dict[str, Any] = {
        "model": run.name,
        "task": corpus.task,
        "labels": corpus.labels,
        "data": data | {"fingerprints": record["fingerprints"]},
        "train": training_facts(run, trained, seconds),
        "validation": measure(validation),
        "test": measure(test) | {"posts_per_second": posts_per_second},
        "operating_point": point,
        "warnings": warnings_about(trained, validation),
    }
    with saving_to(run.folder.path):
        test.save(folder / PREDICTIONS_FILE)
        if corpus.unlabelled_test:
            write_submission(run, predictor, corpus.unlabelled_test)
        write_card(folder, metrics, record)
        write_report(folder, metrics, test)
        write_json(folder / METRICS_FILE, metrics)
        run.folder.publish(record)
    score = headline(corpus.task)
    say(f"The saved model's validation {score} is {metrics['validation'][score]:.3f}. On the test posts:")
    say(summarize(metrics["test"], point))
    for warning in metrics["warnings"]:
        say(f"Warning: {warning}")


def save(run: Run, trained: HateTrainer | Baseline) -> None:
    folder = run.folder.staging
    with saving_to(run.folder.path):
        folder.mkdir()
        if isinstance(trained, Baseline):
            trained.save(folder)
            return
    expected = trained_answers(trained)
    with saving_to(run.folder.path):
        trained.save_final(folder)
    check_promise(folder, trained, expected, run.model.trust_remote_code)


def set_operating_point(folder: Path, predictor: Predictor, validation: Scored, request: str | None) -> dict | None:
    """Fit the thresholds and save them with the model. The predictor and the validation answers follow them."""
    if not request or not isinstance(predictor, Classifier) or validation.probabilities is None:
        return None
    point = asdict(
        fit_operating_point(validation.probabilities, validation.gold, validation.labels, validation.task, request)
    )
    config = folder / "config.json"
    write_json(config, json.loads(config.read_bytes()) | {"decision_thresholds": point["thresholds"]})
    predictor.thresholds = point["thresholds"]
    validation.predicted = predictor.decide(validation.probabilities)
    point["validation"] = point.pop("reached")
    return point


def training_facts(run: Run, trained: HateTrainer | Baseline, seconds: float) -> dict[str, Any]:
    examples = len(run.corpus.splits["train"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    facts = {
        "examples": examples,
        "world_size": run.training.world_size,
        "seconds": seconds,
        "peak_memory_mb": round(peak),
    }
    if isinstance(trained, Baseline):
        return facts | {
            "samples_per_second": examples / seconds,
            "epochs": 1,
            **dict.fromkeys(["parameters", "trainable_parameters"]),
            **{"device": "cpu", "precision": "fp64", "history": []},
        }
    return facts | trained.facts()


def warnings_about(trained: HateTrainer | Baseline, validation: Scored) -> list[str]:
    warnings = []
    if collapse := collapse_of(validation):
        warnings.append(
            f"The model has collapsed: {collapse}. Try a lower --learning_rate, more --warmup_steps or more data."
        )
    if isinstance(trained, HateTrainer) and trained.cut_posts:
        warnings.append(
            f"{trained.cut_posts:,} training posts are longer than the model's {trained.signature.limit} tokens, "
            "so it learnt from their beginnings. Validation, test and prediction read every post whole."
        )
    return warnings


def write_submission(run: Run, predictor: Predictor, source: Path) -> None:
    name, layout = ("submission.txt", "semeval") if predictor.task is Task.TAGGING else ("submission.csv", "hasoc")
    if predictor.task is Task.MULTI_LABEL:
        layout = "csv"
    results = predict_posts(predictor.predict, read_posts(source, run.flags.get("text_column")))
    count = write_predictions(results, run.folder.staging / name, layout)
    say(f"{source} has no labels, so its {count:,} predictions are in {run.folder.path / name}.")
