"""Refit a classifier's calibration and operating point on a labelled file, into a new folder."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from hftools.console import say
from hftools.data.corpus import load_labelled
from hftools.data.duplicates import digest, duplicate_key
from hftools.data.history import History
from hftools.errors import UserError
from hftools.evaluation.operating_points import fit_operating_point, parse_operating_point
from hftools.evaluation.scoring import Calibration, Scored
from hftools.evaluation.tallies import label_columns
from hftools.evaluation.threshold_trials import run_trials
from hftools.files.atomic import atomic_folder
from hftools.inference.ensembles import member_runs
from hftools.inference.loading import find_screen, find_tagger, load_alone, locate
from hftools.inference.onnx_copy import current_copy
from hftools.inference.predictors import Classifier, text_chunks
from hftools.models.names import TAGGER_FOLDER
from hftools.reporting.calibrated_card import write_calibrated_card
from hftools.workflows.calibrated_copies import open_copy
from hftools.workflows.earlier_models import request_for, saved_metrics
from hftools.workflows.ownership import METRICS_FILE, RECORD_FILE, read_record
from hftools.workflows.seen_posts import listed_history, write_history

TRIALS, MAX_TRIAL_POSTS = 200, 10_000


def calibrate(
    model: str, file: Path, output: Path, request: str | None, trust_remote_code: bool = False, **reading: Any
) -> dict[str, Any]:
    """Returns the new folder's metrics. Without a request the model's own is fitted again; "none" drops it."""
    if request not in (None, "none"):
        parse_operating_point(request)
    with atomic_folder(output) as folder:
        source = locate(model)
        if member_runs(Path(source)):
            raise UserError(f"Expected one model to calibrate, but {model} is a folder of runs. Pass one of them.")
        original = _open_classifier(source, trust_remote_code)
        earlier, history = saved_metrics(model), listed_history(Path(source))
        request = _settled_request(request, earlier, original)
        scored = _scored(original, file, history, reading)
        copy = open_copy(source, folder, trust_remote_code)
        calibration = _fit_calibration(scored, copy.can_shift) if original.network else None
        copy.save(calibration)
        if calibration:
            _follow_calibration(scored, calibration, original, _open_classifier(str(folder), trust_remote_code))
        thresholds = _carried_over(original, calibration) if request and not original.task.exclusive else {}
        point = _fit_point(scored, request, thresholds) if request else None
        thresholds |= point["thresholds"] if point else {}
        copy.set_thresholds(thresholds)
        scored.predicted = scored.task.decide(np.asarray(scored.probabilities), scored.labels, thresholds)
        metrics: dict[str, Any] = {name: earlier[name] for name in ("cleaning", "tagger") if name in earlier}
        metrics |= {"task": scored.task, "labels": scored.labels, "validation": scored.measure()}
        metrics |= {
            "operating_point": point,
            "warnings": _warnings(metrics["validation"], original, history, thresholds),
        }
        if find_screen(source):
            metrics["warnings"].append("It has no screen, which was checked for other thresholds, and so is slower.")
        if current_copy(Path(source)):
            from hftools.workflows.export import add_onnx_copy

            add_onnx_copy(folder)
        if tagger := find_tagger(source):
            shutil.copytree(tagger, folder / TAGGER_FOLDER)
        write_calibrated_card(folder, model, source, metrics, thresholds)
        (folder / METRICS_FILE).write_text(json.dumps(metrics, indent=2), encoding="utf-8")
        if history:
            write_history(folder, history | History(validated=frozenset(map(_digest, scored.texts))))
        if record := read_record(Path(source)):
            files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
            (folder / RECORD_FILE).write_text(json.dumps(record | {"files": files}, indent=2), encoding="utf-8")
    return metrics


def _open_classifier(source: str, trust_remote_code: bool) -> Classifier:
    predictor = load_alone(source, trust_remote_code, device=None, fp32=False)
    if not isinstance(predictor, Classifier):
        raise UserError(f"Expected a classifier to calibrate, but {source} is a tagger.")
    return predictor


def _settled_request(request: str | None, earlier: dict[str, Any], model: Classifier) -> str | None:
    if request is None and (point := earlier.get("operating_point")):
        request = request_for(point, model.labels, model.task)
    if request is None and model.thresholds:
        raise UserError("The model has thresholds, but no record of their request. Pass --operating_point, or none.")
    if request is None and model.network is None:
        raise UserError("A scikit-learn model has no layer to calibrate, only thresholds. Pass --operating_point.")
    if request is None or request == "none":
        return None
    parse_operating_point(request).chosen_labels(model.labels, model.task)
    return request


def _digest(text: str) -> str:
    return digest(duplicate_key(text))


def _scored(model: Classifier, file: Path, history: History | None, reading: dict[str, Any]) -> Scored:
    """On each post once, since a copy is no further evidence, and on none that the model learnt from."""
    split, notes = load_labelled(file, model.task, model.labels, **reading)
    columns = split.with_format(None)[:]
    distinct = {_digest(text): row for row, text in enumerate(columns["text"])}
    rows = [row for key, row in distinct.items() if not (history and key in history.learnt)]
    left_out = {"further copies of a post": len(split) - len(distinct)}
    left_out["posts that the model learnt from"] = len(distinct) - len(rows)
    for note in [*notes, *(f"{file.name}: left out {what}: {count:,}." for what, count in left_out.items() if count)]:
        say(note)
    ids, texts, gold = ([columns[name][row] for row in rows] for name in ("id", "text", model.task.column))
    if len(np.unique(gold, axis=0)) < 2:
        raise UserError(
            f"Expected harmful and harmless posts that the model has not learnt from, but {file} has "
            f"{'only one kind' if rows else 'none'}. Label posts drawn at random: `hftools suggest --random_share 1`."
        )
    if model.task.exclusive and (absent := [name for index, name in enumerate(model.labels) if index not in gold]):
        raise UserError(f"Expected new posts of every class, but {file} has none of {', '.join(absent)}. Label some.")
    return Scored(model.task, model.labels, ids, texts, gold, *model.answers(texts))


def _fit_calibration(scored: Scored, can_shift: bool) -> Calibration:
    logits = scored.task.logits_of(np.asarray(scored.probabilities))
    return scored.task.validate(logits, scored.gold, scored.labels, can_shift).calibration


def _calibrated(probabilities: Any, calibration: Calibration, model: Classifier) -> np.ndarray:
    return model.task.probabilities(calibration.apply(model.task.logits_of(np.asarray(probabilities))))


def _follow_calibration(scored: Scored, calibration: Calibration, original: Classifier, saved: Classifier) -> None:
    """Give `scored` the saved model's probabilities. Only posts that are read in windows need scoring again."""
    assert saved.network is not None
    windower, start, long = saved.network.windower, 0, set()
    for chunk in text_chunks(scored.texts):
        long |= {start + window.post for window in windower.split(chunk).windows if window.owned_in_post.start}
        start += len(chunk)
    rows = sorted(long)
    scored.probabilities = _calibrated(scored.probabilities, calibration, original)
    scored.probabilities[rows] = saved.probabilities([scored.texts[row] for row in rows])


def _carried_over(model: Classifier, calibration: Calibration | None) -> dict[str, float]:
    """A multi-label model's thresholds, moved with its scores so that they flag the same posts."""
    values = np.array([model.thresholds.get(label, 0.5) for label in model.labels])
    moved = _calibrated(values, calibration, model) if calibration else values
    return {label: one for label, one in zip(model.labels, moved.tolist(), strict=True) if label in model.thresholds}


def _fit_point(scored: Scored, request: str, current: dict[str, float]) -> dict[str, Any]:
    """With `held_in_resamples`, for each label that has a safety margin."""
    probabilities, goal = np.asarray(scored.probabilities), parse_operating_point(request)
    point = fit_operating_point(probabilities, scored.gold, scored.labels, scored.task, request, current)
    held = {
        label: float(run_trials(goal, present, scores, min(len(scores), MAX_TRIAL_POSTS), TRIALS).held.mean())
        for label, (present, scores) in zip(scored.labels, label_columns(probabilities, scored.gold), strict=True)
        if point.more_posts.get(label) == 0
    }
    return point.as_metrics() | {"held_in_resamples": held}


def _warnings(scores: dict, original: Classifier, history: History | None, thresholds: dict[str, float]) -> list[str]:
    warnings = []
    if history is None:
        warnings.append(
            "The model has no list of the posts that it learnt from. If the file holds any, these figures are too good."
        )
    if absent := [label for label, own in scores["per_class"].items() if not own["support"]]:
        warnings.append(f"No post in the file has {', '.join(absent)}, so that is not calibrated. Label more of it.")
    if dropped := [label for label in original.thresholds if label not in thresholds]:
        warnings.append(f"The model no longer has its threshold for {', '.join(dropped)}.")
    return warnings
