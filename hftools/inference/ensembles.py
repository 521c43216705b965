"""A folder of runs as one model. Classifiers average their probabilities, and taggers vote on characters."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from hftools.console import say
from hftools.data.labels import label_key
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.scoring import Calibration
from hftools.inference.predictors import Classifier, Predictor, Tagger, text_chunks
from hftools.models.names import ENSEMBLE_FILE, EXPORT_FILE, TAGGER_FOLDER

# Saved predictions have six decimals, and a forest's may be exactly 0.
MIN_PROBABILITY = 1e-6


def member_runs(folder: Path) -> list[Path]:
    """The models directly inside a folder that is no model itself."""
    if (folder / "config.json").is_file() or (folder / EXPORT_FILE).is_file():
        return []
    found = {file.parent for name in ("config.json", EXPORT_FILE, ENSEMBLE_FILE) for file in folder.glob(f"*/{name}")}
    # A tagger and a Trainer's checkpoints are parts of a run, which here is unfinished.
    return sorted(run for run in found if run.name != TAGGER_FOLDER and not run.name.startswith("checkpoint-"))


def identities(runs: Iterable[Path]) -> dict[str, str]:
    """For each run's name, a hash that changes when it is trained again."""
    contents = {run.name: b"".join(map(Path.read_bytes, run.glob("metrics.json"))) for run in runs}
    return {name: hashlib.sha256(content).hexdigest()[:16] for name, content in contents.items()}


def open_ensemble(folder: Path, load: Callable[[Path], Predictor]) -> Predictor:
    runs, path, fitted = member_runs(folder), folder / ENSEMBLE_FILE, {}
    say(f"Combining the runs in {folder}: {', '.join(run.name for run in runs)}.")
    if unfinished := sorted({work.parent.name for work in folder.glob("*/checkpoints")} - {run.name for run in runs}):
        say(f"Warning: left out as unfinished: {', '.join(unfinished)}.")
    if path.is_file():
        try:
            saved = json.loads(path.read_bytes())
            fitted = {key: saved[key] for key in ("calibration", "thresholds")}
            is_current = saved["runs"] == identities(runs)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error!r}). Delete it, and run the training command again.") from None
        if not is_current:
            say(f"Warning: {path} is about other runs than these, so its thresholds and scores do not apply.")
            fitted = {}
    return combine({run.name: load(run) for run in runs}, **fitted)


def combine(
    runs: Mapping[str, Predictor], calibration: Mapping | None = None, thresholds: dict[str, float] | None = None
) -> Predictor:
    """`calibration` and `thresholds` are those fitted for the average, if any were."""
    (name, first), *others = runs.items()
    for other_name, other in others:
        if other.task is not first.task or set(map(label_key, other.labels)) != set(map(label_key, first.labels)):
            raise UserError(
                f"Expected the runs of one folder to share their labels, but {name} has {', '.join(first.labels)} "
                f"({first.task}) and {other_name} has {', '.join(other.labels)} ({other.task}). "
                "Pass one of the runs, or a folder with only those to combine."
            )
    if isinstance(first, Tagger):
        return TaggerEnsemble([run for run in runs.values() if isinstance(run, Tagger)])
    members = [run for run in runs.values() if isinstance(run, Classifier)]
    columns = [[list(map(label_key, one.labels)).index(label_key(label)) for label in first.labels] for one in members]

    def score(texts: list[str]) -> np.ndarray:
        mean = np.mean([one.score(texts)[:, own] for one, own in zip(members, columns, strict=True)], axis=0)
        return calibrated(first.task, mean, calibration)

    if thresholds is None:
        thresholds = mean_thresholds([one.thresholds for one in members])
    taggers = [one.tagger for one in members if one.tagger]
    return Classifier(first.task, first.labels, score, thresholds, TaggerEnsemble(taggers) if taggers else None)


def mean_thresholds(thresholds: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """For the labels that have one in every run."""
    shared = (label for label in thresholds[0] if all(label in own for own in thresholds))
    return {label: fmean(own[label] for own in thresholds) for label in shared}


def to_logits(task: Task, probabilities: np.ndarray) -> np.ndarray:
    return task.logits_of(probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))


def calibrated(task: Task, probabilities: np.ndarray, calibration: Mapping | None) -> np.ndarray:
    if not calibration:
        return probabilities
    return task.probabilities(Calibration(**calibration).apply(to_logits(task, probabilities)))


class TaggerEnsemble(Tagger):
    def __init__(self, members: list[Tagger]) -> None:
        self.members, self.labels = members, members[0].labels

    def predict(self, texts: str | Iterable[str]) -> list[dict[str, Any]]:
        return [
            {"spans": vote(text, [row["spans"] for row in rows])}
            for chunk in text_chunks(texts)
            for text, *rows in zip(chunk, *(member.predict(chunk) for member in self.members), strict=True)
        ]


def vote(text: str, answers: Sequence[Sequence[Mapping[str, Any]]]) -> list[dict[str, Any]]:
    """The characters that most taggers mark, with their commonest label. Characters do not depend on a tokenizer."""
    votes: dict[int, dict[int, Mapping[str, Any]]] = defaultdict(dict)
    for voter, own in enumerate(answers):
        for span in own:
            for offset in range(span["start"], span["end"]):
                votes[offset][voter] = span

    def label_at(offset: int) -> str | None:
        if 2 * len(votes.get(offset, ())) <= len(answers):
            return None
        return Counter(span["label"] for span in votes[offset].values()).most_common(1)[0][0]

    spans = []
    for label, group in groupby(range(min(votes, default=0), max(votes, default=-1) + 1), label_at):
        offsets = list(group)
        start, end = offsets[0], offsets[-1] + 1
        if label is not None and text[start:end].strip():
            score = fmean(sum(span.get("score", 1) for span in votes[at].values()) / len(answers) for at in offsets)
            spans.append({"start": start, "end": end, "text": text[start:end], "label": label, "score": score})
    return spans
