"""Finished runs, read back from their folders."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from hftools.errors import UserError
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored

RUN_FILES = ("metrics.json", "run.json", PREDICTIONS_FILE)
# Flags that change where and how a run is reported, not what is trained. Each entry is the start of a name.
REPORTING_FLAGS = (
    *("output_dir", "overwrite_output_dir", "resume_from_checkpoint", "push_to_hub", "hub_"),
    *("run_name", "project", "report_to", "trackio_", "disable_tqdm", "log_level", "log_on_each_node"),
)
# Runs that differ only in those and in these are repeats of one experiment.
SEED_FLAGS = ("seed", "data_seed", "split_seed")


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    model: str
    metrics: dict
    settings: dict
    test_fingerprint: str
    scored: Scored


def find_runs(paths: Iterable[Path]) -> list[SavedRun]:
    """Each path is a run, or a folder with runs one or two levels down. A run named twice counts once."""
    folders: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = (run for depth in ("*", "*/*") for run in path.glob(depth) if _is_run(run))
        # A run inside a run is its tagger.
        found = [path] if _is_run(path) else [run for run in inside if not _is_run(run.parent)]
        if not found:
            raise UserError(
                f"Expected {path} to be a finished run (with {', '.join(RUN_FILES)}) or a folder of runs, but found "
                f"{'none there' if path.exists() else 'no such folder'}. Pass the --output_dir of a training command."
            )
        folders |= {folder.resolve(): folder for folder in sorted(found)}
    return _with_shared_fold_settings([_read(folder) for folder in folders.values()])


def _with_shared_fold_settings(runs: list[SavedRun]) -> list[SavedRun]:
    """One command's folds are one experiment, although defaults that follow the data's size may differ among them."""
    commands: dict[tuple, dict] = {}
    return [
        replace(run, settings=commands.setdefault((run.folder.resolve().parent, run.model), run.settings))
        if run.settings.get("folds")
        else run
        for run in runs
    ]


def training_flags(record: dict) -> dict:
    """The flags in a run.json that decide what is trained."""
    return {flag: value for flag, value in record["arguments"].items() if not flag.startswith(REPORTING_FLAGS)}


def _is_run(folder: Path) -> bool:
    return all((folder / name).is_file() for name in RUN_FILES)


def _read(folder: Path) -> SavedRun:
    scored = Scored.load(folder / PREDICTIONS_FILE)
    try:
        metrics, run = (json.loads((folder / name).read_bytes()) for name in RUN_FILES[:2])
        settings = {flag: value for flag, value in training_flags(run).items() if flag not in SEED_FLAGS}
        return SavedRun(folder, metrics["model"], metrics, settings, metrics["data"]["fingerprints"]["test"], scored)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder} has a damaged metrics.json or run.json ({error!r}). Train it again.") from None
