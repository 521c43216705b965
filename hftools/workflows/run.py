"""One model trained on one split with one seed."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hftools.data.corpus import Corpus
from hftools.models.arguments import ModelArguments
from hftools.models.names import ModelSpec
from hftools.tokenization.normalizer import Cleaning
from hftools.training.arguments import HateTrainingArguments
from hftools.training.checkpoints import last_checkpoint
from hftools.workflows.flags import Flags, RunArguments
from hftools.workflows.run_folder import RunFolder

FORMAT_VERSION = 1
INPUT_FLAGS = ["model", "vectors", "elmo_weights", "teacher", "unlabelled_file"]
LIBRARIES = ["torch", "transformers", "tokenizers", "datasets", "accelerate", "scikit-learn", "hftools"]


@dataclass
class Run:
    """What a recipe's `train` is given."""

    recipe: str
    flags: Flags
    folder: RunFolder
    corpus: Corpus
    spec: ModelSpec
    model: ModelArguments
    cleaning: Cleaning
    training: HateTrainingArguments
    options: RunArguments

    @property
    def name(self) -> str:
        """What reports call the model. `compare` takes runs of one name for repeats of one experiment."""
        return self.model.model + "+lstm" * self.model.lstm_head + "+lora" * self.training.lora

    @property
    def checkpoint(self) -> Path | None:
        """Where training goes on from, if it was interrupted."""
        return last_checkpoint(self.folder.work)

    def record(self) -> dict[str, Any]:
        """All that is needed to repeat the run."""
        from_hub = self.spec.kind == "pretrained" and not Path(self.spec.source).exists()
        return {
            "format": FORMAT_VERSION,
            "recipe": self.recipe,
            "arguments": {name: value for name, value in self.flags.items() if name != "hub_token"},
            "seed": self.training.seed,
            "world_size": self.training.world_size,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            "fingerprints": self.corpus.fingerprints(),
            "inputs": {name: sizes_and_times(Path(self.flags[name])) for name in INPUT_FLAGS if self.flags.get(name)},
            "base_model": self.spec.source if from_hub else None,
            "kind": self.spec.kind,
        }


def sizes_and_times(path: Path) -> list[list[int]]:
    """Enough to notice that a local file or a model's weights were replaced, without reading gigabytes."""
    files = (
        [path] if path.is_file() else sorted([*path.glob("*.safetensors"), *path.glob("*.bin"), *path.glob("*.hdf5")])
    )
    return [[file.stat().st_size, int(file.stat().st_mtime)] for file in files]
