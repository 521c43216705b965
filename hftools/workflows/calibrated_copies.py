"""Copy a model with a new calibration and new thresholds inside it, in each of the forms that a model is saved in."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from hftools.evaluation.scoring import Calibration
from hftools.models.names import BASELINE_FILE, EXPORT_FILE


class ModelCopy:
    """A scikit-learn model's, which takes thresholds alone."""

    can_shift = True

    def __init__(self, source: str, folder: Path) -> None:
        self.source, self.folder = source, folder

    def save(self, calibration: Calibration | None) -> None:
        self.copy_files(BASELINE_FILE, "config.json", "tokenizer.json")

    def set_thresholds(self, thresholds: dict[str, float]) -> None:
        self.write("config.json", self.read("config.json") | {"decision_thresholds": thresholds})

    def copy_files(self, *names: str) -> None:
        for name in names:
            shutil.copyfile(Path(self.source, name), self.folder / name)

    def read(self, name: str) -> dict[str, Any]:
        return json.loads((self.folder / name).read_bytes())

    def write(self, name: str, content: dict[str, Any]) -> None:
        (self.folder / name).write_text(json.dumps(content, indent=2), encoding="utf-8")


class CheckpointCopy(ModelCopy):
    def __init__(self, source: str, folder: Path, trust_remote_code: bool) -> None:
        from hftools.models.heads import find_head
        from hftools.models.opening import open_checkpoint, open_config, task_of

        super().__init__(source, folder)
        task = task_of(open_config(source, trust_remote_code))
        self.model, self.tokenizer = open_checkpoint(source, task, trust_remote_code)
        self.can_shift = find_head(self.model).bias is not None

    def save(self, calibration: Calibration | None) -> None:
        from hftools.models.heads import fold_into_head

        assert calibration is not None
        fold_into_head(self.model, calibration)
        self.model.save_pretrained(self.folder)
        self.tokenizer.save_pretrained(self.folder)
        for weights in self.folder.glob("*.safetensors"):  # safetensors ignores the umask.
            shutil.copymode(self.folder / "config.json", weights)


class ExportCopy(ModelCopy):
    def save(self, calibration: Calibration | None) -> None:
        """The head may be in int8, so the scale and the shift are two more steps at the graph's end."""
        import onnx

        from hftools.inference.onnx_runtime import GRAPH_FILE

        assert calibration is not None
        self.copy_files(EXPORT_FILE, "tokenizer.json")
        model = onnx.load(Path(self.source, GRAPH_FILE).resolve())
        graph = model.graph
        for operation, values in zip(("Mul", "Add"), calibration, strict=True):
            name = f"calibration_{len(graph.node)}"
            graph.initializer.append(onnx.numpy_helper.from_array(values.astype(np.float32), f"{name}_values"))
            graph.node.append(onnx.helper.make_node(operation, [graph.output[0].name, f"{name}_values"], [name]))
            graph.output[0].name = name
        onnx.save(model, self.folder / GRAPH_FILE)

    def set_thresholds(self, thresholds: dict[str, float]) -> None:
        described = self.read(EXPORT_FILE)
        described["signature"]["thresholds"] = thresholds
        self.write(EXPORT_FILE, described)


def open_copy(source: str, folder: Path, trust_remote_code: bool) -> ModelCopy:
    if Path(source, EXPORT_FILE).is_file():
        return ExportCopy(source, folder)
    if Path(source, BASELINE_FILE).is_file():
        return ModelCopy(source, folder)
    return CheckpointCopy(source, folder, trust_remote_code)
