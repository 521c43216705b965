"""Save a trained model, score the saved copy as users will run it, and write up the results."""

import inspect
import json
import resource
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers.dynamic_module_utils import get_relative_import_files

from hftools.console import say
from hftools.data.duplicates import duplicate_key
from hftools.data.history import hashes
from hftools.evaluation.operating_points import fit_operating_point, measure_thresholds
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored, score_split
from hftools.evaluation.subsets import measure_with_sources
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier, Predictor
from hftools.models.architectures.lstm_head import LstmHeadForTokenClassification
from hftools.models.baselines import Baseline
from hftools.models.names import ONNX_FOLDER, TAGGER_FOLDER
from hftools.models.registry import ARCHITECTURES
from hftools.reporting.card import write_card
from hftools.reporting.progress import progress_verdict
from hftools.reporting.report import write_report
from hftools.reporting.summary import summarize
from hftools.training.checkpoints import saving_to
from hftools.training.trainer import HateTrainer
from hftools.workflows.ancestry import save_history
from hftools.workflows.earlier_models import saved_metrics
from hftools.workflows.export import add_onnx_copy
from hftools.workflows.ownership import ADAPTER_FILES, METRICS_FILE
from hftools.workflows.promise import check_promise, trained_answers
from hftools.workflows.refitting import rehearsed_answers
from hftools.workflows.retraining import against_earlier_run, kept_tagger
from hftools.workflows.run import Run
from hftools.workflows.run_folder import write_json
from hftools.workflows.submission import write_submission


def extra_files(run: Run) -> list[str]:
    """The files that this run writes and others do not."""
    names = list(ADAPTER_FILES) if run.model.lora else []
    if run.options.tagger_dataset or kept_tagger(run):
        names.append(f"{TAGGER_FOLDER}/*")
    if has_onnx_copy(run):
        names.append(f"{ONNX_FOLDER}/*")
    if run.corpus.unlabelled_test:
        names.append(run.corpus.task.submission[0])
    if architecture := LstmHeadForTokenClassification if run.model.lstm_head else ARCHITECTURES.get(run.spec.source):
        module = inspect.getfile(architecture)
        names += [Path(file).name for file in (module, *get_relative_import_files(module))]
    return names


def has_onnx_copy(run: Run) -> bool:
    """Students are made for speed. An encoder gains only from int8, which changes its answers."""
    return "teacher" in run.record["arguments"] and run.spec.kind == "custom"


def finish(run: Run, trained: HateTrainer | Baseline, seconds: float, chosen: dict[str, Any]) -> None:
    folder, corpus = run.folder.staging, run.corpus
    facts = training_facts(run, trained, seconds) | chosen
    save(run, trained)
    predictor = load(folder, run.model.trust_remote_code, device=str(run.training.device))
    if run.rehearsal:
        validation, posts_per_second = rehearsed_answers(run.rehearsal), None
    else:
        validation, posts_per_second = timed_answers(predictor, corpus.splits["validation"])
    point = set_operating_point(folder, predictor, validation, run.options.operating_point)
    if point and run.rehearsal:
        point["more_posts"] = {}  # The safety margin was found for other weights.
    test = validation
    if not corpus.test_is_validation:
        test, posts_per_second = timed_answers(predictor, corpus.splits["test"])
    if point and not corpus.test_is_validation:
        point["test"] = measure_thresholds(np.asarray(test.probabilities), test.gold, test.labels, point["thresholds"])

    record = run.record | {"remote_code": "auto_map" in json.loads((folder / "config.json").read_bytes())}
    data = {
        name: getattr(corpus, name) for name in ("name", "credit", "weak_labels", "added_posts", "is_sample", "notes")
    }
    metrics: dict[str, Any] = {
        "model": run.name,
        "task": corpus.task,
        "labels": corpus.labels,
        "data": data | {"sources": corpus.source_facts(), "fingerprints": record["fingerprints"]},
        "train": facts | {"peak_memory_mb": peak_memory_mb()},
        "validation": measure_with_sources(validation, corpus.splits["validation"]),
        "test": measure_with_sources(test, corpus.splits["test"]) | {"posts_per_second": posts_per_second},
        "scores_from": scores_from(run),
        "test_is_validation": corpus.test_is_validation,
        "operating_point": point,
        "cleaning": asdict(run.cleaning),
        "earlier_run": against_earlier_run(run, test),
        "warnings": warnings_about(run, trained, validation),
    }
    with saving_to(run.folder.path):
        test.save(folder / PREDICTIONS_FILE)
        save_history(folder, corpus)
        if has_onnx_copy(run):
            add_onnx_copy(folder)
        if corpus.unlabelled_test:
            write_submission(run, predictor, corpus, folder, run.folder.path)
        if tagger := run.folder.tagger if run.options.tagger_dataset else kept_tagger(run):
            shutil.copytree(tagger, folder / TAGGER_FOLDER)
            if tagger_metrics := saved_metrics(str(tagger)):
                metrics["tagger"] = tagger_metrics
        write_card(folder, metrics, record)
        write_report(folder, metrics, test)
        write_json(folder / METRICS_FILE, metrics)
        run.folder.publish(record)
    score = corpus.task.headline
    whose = "rehearsal's" if run.rehearsal else "saved model's"
    source = metrics["scores_from"] or "On the test posts:"
    say(f"The {whose} validation {score} is {metrics['validation'][score]:.3f}. {source}")
    say(summarize(metrics["test"], point, metrics["validation"]))
    if metrics["earlier_run"]:
        say(progress_verdict(metrics["earlier_run"]))
    for warning in metrics["warnings"]:
        say(f"Warning: {warning}")


def timed_answers(predictor: Predictor, split: Dataset) -> tuple[Scored, float]:
    """With the posts scored per second."""
    started = time.perf_counter()
    return score_split(predictor, split), len(split) / (time.perf_counter() - started)


def scores_from(run: Run) -> str | None:
    """Where the test scores come from, unless it is the saved model on posts that had no part in making it."""
    corpus = run.corpus
    if corpus.test_is_validation and run.rehearsal:
        return (
            "The saved model learnt from all the posts, so it has no score of its own. These are a rehearsal's: the "
            "same training without the validation posts, measured on those. They chose its checkpoint and "
            "thresholds, so the scores run high."
        )
    if corpus.test_is_validation:
        return (
            "These scores are the saved model's on its validation posts, not on test posts. "
            "It did not learn them, but they chose its checkpoint and thresholds, so the scores run high."
            + (" Some of their labels are a model's." if corpus.weak_labels else "")
        )
    if run.searched and run.options.folds:
        return "Measured with the saved model, on posts that it did not learn. Some of them chose its settings."
    if known := len(hashes(map(duplicate_key, corpus.splits["test"]["text"][:])) & corpus.history.learnt):
        return (
            f"Measured with the saved model, on test posts that it did not learn. Its teacher learnt {known:,} of "
            "them, so the scores may run high."
        )
    return None


def save(run: Run, trained: HateTrainer | Baseline) -> None:
    """Save an ordinary checkpoint. A LoRA adapter is merged into it, and also kept beside it."""
    folder = run.folder.staging
    with saving_to(run.folder.path):
        folder.mkdir()
        if isinstance(trained, Baseline):
            trained.save(folder)
            return
        expected, model = trained_answers(trained), trained.accelerator.unwrap_model(trained.model)
        if hasattr(model, "merge_and_unload"):
            model.save_pretrained(folder / "adapter", save_embedding_layers=False)
            (folder / "adapter" / "README.md").unlink(missing_ok=True)
            model = model.merge_and_unload()
        model.save_pretrained(folder)
        trained.processing_class.save_pretrained(folder)
    check_promise(folder, trained, expected, run.model.trust_remote_code)


def set_operating_point(folder: Path, predictor: Predictor, validation: Scored, request: str | None) -> dict | None:
    """Fit the thresholds and save them with the model. The predictor and the validation answers follow them."""
    if not request or not isinstance(predictor, Classifier) or validation.probabilities is None:
        return None
    point = fit_operating_point(
        validation.probabilities, validation.gold, validation.labels, validation.task, request
    ).as_metrics()
    config = folder / "config.json"
    write_json(config, json.loads(config.read_bytes()) | {"decision_thresholds": point["thresholds"]})
    predictor.thresholds = point["thresholds"]
    validation.predicted = predictor.decide(validation.probabilities)
    return point


def training_facts(run: Run, trained: HateTrainer | Baseline, seconds: float) -> dict[str, Any]:
    examples = len(run.corpus.train_posts)
    facts = {"examples": examples, "world_size": run.training.world_size, "seconds": seconds}
    if isinstance(trained, Baseline):
        return facts | {
            "samples_per_second": examples / seconds,
            "epochs": 1,
            **dict.fromkeys(["parameters", "trainable_parameters"]),
            **{"device": "cpu", "precision": "fp64", "history": []},
        }
    model, device, precision = trained.base_model, run.training.device, trained.accelerator.mixed_precision
    # Not counting LoRA's matrices and its copy of the head.
    kept = (weight for name, weight in model.named_parameters() if not ("lora_" in name or "modules_to_save" in name))
    return facts | {
        "parameters": sum(weight.numel() for weight in kept),
        "trainable_parameters": model.num_parameters(only_trainable=True),
        "samples_per_second": examples * trained.state.epoch / trained.step_seconds,  # Without validation and saving.
        "epochs": trained.state.epoch,
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "precision": "fp32" if precision == "no" else precision,
        "history": trained.state.log_history,
    }


def peak_memory_mb() -> int:
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def warnings_about(run: Run, trained: HateTrainer | Baseline, validation: Scored) -> list[str]:
    warnings = []
    if collapse := validation.task.collapse(validation):
        warnings.append(
            f"The model has collapsed: {collapse}. Try a lower --learning_rate, more --warmup_steps or more data."
        )
    if label := run.corpus.left_out_label:
        warnings.append(
            f"It learnt no {label} post, so it cannot tell whether a post is abusive. Give it only posts that are."
        )
    if run.rehearsal and run.options.operating_point:
        warnings.append("Its thresholds and validation figures are a rehearsal's. Check them with `hftools calibrate`.")
    if isinstance(trained, HateTrainer) and trained.train_dataset.cut:
        warnings.append(
            f"{trained.train_dataset.cut:,} training posts exceed the model's {trained.signature.limit} tokens, "
            "so it learnt from their beginnings. Validation, test and prediction read every post whole."
        )
    return warnings
