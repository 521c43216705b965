"""Which files hftools wrote. Only those may be deleted or replaced unasked."""

import json
import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from hftools.errors import UserError
from hftools.models.names import BASELINE_FILE, ENSEMBLE_FILE, EXPORT_FILE

RECORD_FILE = "run.json"
METRICS_FILE = "metrics.json"
# Hashes of the posts that a run and its ancestors have seen.
HISTORY_FILE = "seen_posts.json"
COMPARISON_FILE = "comparison.html"
SEARCH_FILES = SEARCH_FILE, SEARCH_PAGE, BEST_FLAGS_FILE = "search.json", "search.html", "best.yaml"
# The Trainer deletes any checkpoint that it finds, so it gets a folder that nothing else writes to.
WORK_FOLDER = "checkpoints/hftools"
WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors", "model.onnx", BASELINE_FILE]
ADAPTER_FILES = ["adapter/adapter_config.json", "adapter/adapter_model.safetensors"]
# Loaders read these wherever they find them, so a stray one changes which model a folder or repository serves.
MODEL_FILES = [
    *WEIGHTS,
    "model.safetensors.index.json",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "adapter_config.json",
    "adapter_model.*",
    EXPORT_FILE,
]
OTHER_CHECKPOINT_FILES = ["pytorch_model*", "vocab.*", "merges.txt", "*.model", "*.py", "README.md"]
RESULT_FILES = [RECORD_FILE, METRICS_FILE, "README.md", "report.html", "test_predictions.json", HISTORY_FILE]
AUDIT_FILES = ["audit.json", "audit.html"]
_PAGE = b"default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Users have files of these names too. Ours are known by phrases that every version of hftools has written in them.
SIGNATURES = {
    "README.md": [b"Trained with hftools"],
    "audit.json": [b'"hateful_labels":', b'"disguises":', b'"gates":'],
    "audit.html": [_PAGE, b"<title>Audit of "],
    COMPARISON_FILE: [_PAGE, b"<title>Models compared on "],
    ENSEMBLE_FILE: [b'"runs":', b'"calibration":', b'"thresholds":', b'"submission":'],
    SEARCH_FILE: [b'"trials":', b'"default_run":'],
    SEARCH_PAGE: [_PAGE, b"<title>Settings searched for "],
    BEST_FLAGS_FILE: [b"# The best trial of an hftools search."],
}


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in patterns)


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's run.json, or nothing if it has none of ours."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
    except OSError, ValueError:
        return {}
    return record if isinstance(record, dict) and {"recipe", "arguments"} <= record.keys() else {}


def is_signed(path: Path) -> bool:
    return path.is_file() and all(phrase in path.read_bytes() for phrase in SIGNATURES[path.name])


def run_files(folder: Path) -> set[str]:
    """What the run in this folder wrote there, with its audit, as relative paths."""
    if not (record := read_record(folder)):
        return set()
    names = {RECORD_FILE, METRICS_FILE, "config.json", *AUDIT_FILES, *record.get("files", [])}
    if "adapter" in names:  # Older records name the folder, not its files.
        names.update(ADAPTER_FILES)
    inside = (name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts)
    return {name for name in inside if (is_signed if name in SIGNATURES else Path.is_file)(folder / name)}


def refuse_unless_ours(path: Path, advice: str) -> None:
    """For a report whose name we chose, not the user."""
    if os.path.lexists(path) and not is_signed(path):
        raise UserError(f"{path} would be replaced, but hftools did not write it. Move it, or {advice}.")


def ensemble_files(folder: Path) -> set[str]:
    """What a command of several runs wrote beside them, for their ensemble."""
    if not is_signed(folder / ENSEMBLE_FILE):
        return set()
    content = (folder / ENSEMBLE_FILE).read_bytes()
    submissions = (path.name for path in folder.glob("submission.*") if path.is_file())
    return {ENSEMBLE_FILE, *(name for name in submissions if f'"submission": "{name}"'.encode() in content)}


def refuse_unless_ensembles(folder: Path, submission: str | None) -> None:
    for name in filter(None, [ENSEMBLE_FILE, submission]):
        if os.path.lexists(folder / name) and name not in ensemble_files(folder):
            raise UserError(
                f"{folder / name} would be replaced, but no run here wrote it. Move it, or choose another --output_dir."
            )


def model_made_of(path: Path) -> Path | None:
    """The folder of the run, export or checkpoint that writing this file would damage."""
    # The file may be a link, as those in the Hub's cache are, or be reached through one.
    for target in (path.parent.resolve() / path.name, path.resolve()):
        for folder in target.parents:
            name, reserved = target.relative_to(folder).as_posix(), []
            if any(any(folder.glob(pattern)) for pattern in [*WEIGHTS, "pytorch_model*.bin"]):
                reserved += [*MODEL_FILES, *OTHER_CHECKPOINT_FILES]
            reserved += ensemble_files(folder)
            if read_record(folder):
                reserved += [*MODEL_FILES, *RESULT_FILES]
            if matches(name, reserved) or name in run_files(folder) or name.startswith(f"{WORK_FOLDER}/"):
                return folder
    return None
