"""Score any model on a labelled file."""

import json
from pathlib import Path
from typing import Any

from hftools.data.corpus import load_labelled
from hftools.evaluation.scoring import score_split
from hftools.files.atomic import atomic_file
from hftools.inference.predictors import Predictor


def evaluate_file(predictor: Predictor, path: Path, **reading: Any) -> dict:
    """The scores that a run reports for its test split, with `notes` on how the file was read.

    `reading` takes `options`, `label_column`, `labels_file` and `label_map`.
    """
    split, notes = load_labelled(path, predictor.task, predictor.labels, **reading)
    return {**score_split(predictor, split).measure(), "notes": notes}


def save_scores(scores: dict, output: Path) -> None:
    with atomic_file(output) as file:
        file.write(f"{json.dumps(scores, indent=2, allow_nan=False)}\n".encode())
