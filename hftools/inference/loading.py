"""Open a run, an export or a Hub model, importing only the libraries that it needs."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hftools.errors import UserError
from hftools.garbage import collector_paused
from hftools.inference.onnx_copy import current_copy
from hftools.models.names import BASELINE_FILE, EXPORT_FILE, SCREEN_FOLDER, TAGGER_FOLDER

if TYPE_CHECKING:
    from hftools.inference.predictors import Predictor
    from hftools.inference.screening import Screen

# Only hftools opens a model that has one of these.
OWN_FORMATS = [BASELINE_FILE, EXPORT_FILE]


def refuse_unless_checkpoint(source: str) -> None:
    if _is_export_or_baseline(Path(locate(source))):
        raise UserError(
            f"Expected a neural checkpoint, but {source} is a scikit-learn model or an export. "
            "In place of an export, pass the run that it was made from."
        )


def load(
    model: str | os.PathLike[str], trust_remote_code: bool = False, *, device: str | None = None, fp32: bool = False
) -> Predictor:
    """A predictor for a folder or Hub id. `fp32` turns off bf16, which is used where the hardware has it."""
    from hftools.inference.predictors import paired

    model = locate(model)
    predictor = load_alone(model, trust_remote_code, device, fp32)
    if find_screen(model):
        predictor = open_screen(Path(model), predictor).classifier
    if predictor.task.per_token or not (tagger := find_tagger(model)):
        return predictor
    return paired(predictor, load_alone(tagger, trust_remote_code, device, fp32))


def locate(model: str | os.PathLike[str]) -> str:
    """The model's folder, downloaded if it is an export or a baseline. A checkpoint's Hub id is for transformers."""
    folder = Path(model).expanduser()
    if folder.exists():
        return str(folder)
    if not _is_export_or_baseline(_download(model, OWN_FORMATS)):
        return str(model)
    return str(_download(model, ["*.json", "*.onnx", "README.md", BASELINE_FILE, f"{TAGGER_FOLDER}/*"]))


def _is_export_or_baseline(folder: Path) -> bool:
    return any((folder / name).is_file() for name in OWN_FORMATS)


def _download(repo: str | os.PathLike[str], patterns: list[str]) -> Path:
    """The cached folder of a repository, with the files that match."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HTTPError

    try:
        # The client warns when nothing matches, and a checkpoint's config is needed anyway.
        return Path(snapshot_download(str(repo), allow_patterns=["config.json", *patterns]))
    except (HTTPError, OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot open {repo}: there is no such folder, and as a Hub id it gives: {reason}\n"
            "Check the spelling. A private repository needs `hf auth login`."
        ) from error


def find_tagger(model: str | os.PathLike[str]) -> Path | None:
    """The folder of the tagger inside a model's folder or repository, if there is one."""
    folder = Path(model).expanduser()
    if not folder.exists():
        folder = _download(model, [f"{TAGGER_FOLDER}/*"])
    inside = folder / TAGGER_FOLDER
    return inside if (inside / "config.json").is_file() or (inside / EXPORT_FILE).is_file() else None


def find_screen(model: str | os.PathLike[str]) -> Path | None:
    inside = Path(model, SCREEN_FOLDER)
    return inside if Path(model, EXPORT_FILE).is_file() and (inside / EXPORT_FILE).is_file() else None


def open_screen(export: Path, model: Predictor) -> Screen:
    from hftools.inference.predictors import Classifier
    from hftools.inference.screening import Screen

    student = load_alone(export / SCREEN_FOLDER, False, None, False)
    if not (isinstance(model, Classifier) and isinstance(student, Classifier)):
        raise UserError(f"Expected a classifier and its student, but found {model.task} and {student.task}.")
    return Screen(model, student, json.loads((export / SCREEN_FOLDER / EXPORT_FILE).read_bytes())["screen_level"])


def load_alone(model: str | os.PathLike[str], trust_remote_code: bool, device: str | None, fp32: bool) -> Predictor:
    from hftools.inference.predictors import Classifier, predictor_for

    folder = Path(model).expanduser()
    if device in (None, "cpu"):
        folder = current_copy(folder) or folder
    if (folder / EXPORT_FILE).is_file():
        from hftools.inference.onnx_runtime import open_export

        return predictor_for(open_export(folder))
    if folder.exists() and not (folder / "config.json").is_file():
        from hftools.inference.ensembles import member_runs, open_ensemble

        if member_runs(folder):
            return open_ensemble(folder, lambda run: load(run, trust_remote_code, device=device, fp32=fp32))
        raise UserError(
            f"Expected a finished run, an export or a folder of runs in {folder}, but it has no config.json."
        )
    if (folder / BASELINE_FILE).is_file():
        from hftools.models.baselines import Baseline

        baseline = Baseline.load(folder)
        thresholds = json.loads((folder / "config.json").read_bytes()).get("decision_thresholds", {})
        return Classifier(baseline.task, baseline.labels, baseline.probabilities, thresholds)
    with collector_paused():
        from hftools.inference.torch_runtime import open_for_inference, to_network

        opened = open_for_inference(str(folder if folder.exists() else model), trust_remote_code)
    return predictor_for(to_network(*opened, device, fp32))
