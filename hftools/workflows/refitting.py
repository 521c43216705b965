"""`--refit`: a rehearsal chooses the epochs and thresholds on validation posts, and the model then learns those too."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from hftools.evaluation.scoring import PREDICTIONS_FILE, Calibration, Scored
from hftools.training.trainer import HateTrainer
from hftools.workflows.flags import Flags
from hftools.workflows.ownership import METRICS_FILE
from hftools.workflows.run import Run

FOR_REHEARSAL: Flags = {"refit": False, "tagger_dataset": "none", "overwrite_output_dir": True}


def without_validation(flags: Flags) -> Flags:
    """Posts that are being learnt must choose nothing."""
    saving = "epoch" if flags["save_strategy"] == "best" else flags["save_strategy"]
    return {"eval_strategy": "no", "eval_on_start": False, "load_best_model_at_end": False, "save_strategy": saving}


def choices(trainer: HateTrainer, calibration: Calibration) -> dict[str, Any]:
    """What the validation posts decided, for metrics.json."""
    state = trainer.state
    step = (trainer.restored_checkpoint and state.best_global_step) or state.global_step
    fitted = {name: values.tolist() for name, values in calibration._asdict().items()}
    return {"chosen_epoch": state.epoch * step / state.global_step, "calibration": fitted}


def rehearsed_metrics(rehearsal: Run) -> dict[str, Any]:
    return json.loads((rehearsal.folder.path / METRICS_FILE).read_bytes())


def follow_rehearsal(run: Run, rehearsal: Run) -> Calibration:
    """Make the run stop where the rehearsal's best checkpoint was, and return that checkpoint's calibration.

    The schedule stays whole. A shorter one would lower the learning rate sooner, and leave the model undertrained.
    """
    chosen = rehearsed_metrics(rehearsal)["train"]
    run.training.num_train_epochs = rehearsal.training.num_train_epochs
    run.training.stop_at_epoch = chosen["chosen_epoch"]
    return Calibration(**{name: np.array(values) for name, values in chosen["calibration"].items()})


def rehearsed_answers(rehearsal: Run) -> Scored:
    """On the validation posts, which it did not learn."""
    texts = rehearsal.corpus.splits["validation"]["text"][:]
    return replace(Scored.load(rehearsal.folder.path / PREDICTIONS_FILE), texts=texts)
