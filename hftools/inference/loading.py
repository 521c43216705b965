"""Open a run, an export or a Hub model, importing only the libraries that it needs."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hftools.errors import UserError
from hftools.garbage import collector_paused
from hftools.models.names import BASELINE_FILE, EXPORT_FILE, TAGGER_FOLDER

if TYPE_CHECKING:
    from hftools.inference.predictors import Predictor


def refuse_unless_checkpoint(source: str) -> None:
    if any(Path(source, name).exists() for name in (BASELINE_FILE, EXPORT_FILE)):
        raise UserError(
            f"Expected a neural checkpoint, but {source} is a scikit-learn model or an export. "
            "In place of an export, pass the run that it was made from."
        )


def load(
    model: str | os.PathLike[str], trust_remote_code: bool = False, *, device: str | None = None, fp32: bool = False
) -> "Predictor":
    """A predictor for a folder or Hub id. `fp32` turns off bf16, which is used where the hardware has it."""
    from hftools.inference.predictors import paired

    predictor = load_alone(model, trust_remote_code, device, fp32)
    if predictor.task.per_token or not (tagger := find_tagger(model)):
        return predictor
    return paired(predictor, load_alone(tagger, trust_remote_code, device, fp32))


def find_tagger(model: str | os.PathLike[str]) -> Path | None:
    """The folder of the tagger inside a model's folder or repository, if there is one."""
    folder = Path(model).expanduser()
    if not folder.exists():
        from huggingface_hub import snapshot_download
        from transformers.utils import cached_file

        if not cached_file(
            model,
            f"{TAGGER_FOLDER}/config.json",
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=False,
        ):
            return None
        folder = Path(snapshot_download(str(model), allow_patterns=f"{TAGGER_FOLDER}/*"))
    inside = folder / TAGGER_FOLDER
    return inside if (inside / "config.json").is_file() or (inside / EXPORT_FILE).is_file() else None


def load_alone(model: str | os.PathLike[str], trust_remote_code: bool, device: str | None, fp32: bool) -> "Predictor":
    from hftools.inference.predictors import Classifier, predictor_for

    folder = Path(model).expanduser()
    if (folder / EXPORT_FILE).is_file():
        from hftools.inference.onnx_runtime import open_export

        return predictor_for(open_export(folder))
    if folder.exists() and not (folder / "config.json").is_file():
        inside = min(folder.glob("*/config.json"), default=None)
        advice = f" Pass one of the runs inside it, such as {inside.parent}." if inside else ""
        raise UserError(f"Expected a finished run or an export in {folder}, but it has no config.json.{advice}")
    if (folder / BASELINE_FILE).is_file():
        from hftools.models.baselines import Baseline

        baseline = Baseline.load(folder)
        thresholds = json.loads((folder / "config.json").read_bytes()).get("decision_thresholds", {})
        return Classifier(baseline.task, baseline.labels, baseline.probabilities, thresholds)
    with collector_paused():
        from hftools.inference.torch_runtime import open_for_inference, to_network

        opened = open_for_inference(str(folder if folder.exists() else model), trust_remote_code)
    return predictor_for(to_network(*opened, device, fp32))
