"""One model trained on one split with one seed."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hftools.data.arguments import DataArguments
from hftools.data.corpus import Corpus
from hftools.models.arguments import ModelArguments
from hftools.models.names import ModelSpec
from hftools.tokenization.normalizer import Cleaning
from hftools.training.arguments import HateTrainingArguments
from hftools.training.checkpoints import last_checkpoint
from hftools.workflows.flags import Flags, RunArguments
from hftools.workflows.run_folder import RunFolder

FORMAT_VERSION = 1
INPUT_FLAGS = ["model", "vectors", "elmo_weights", "teacher", "unlabelled_file", "task1_model"]
WEIGHT_SUFFIXES = (".safetensors", ".bin", ".hdf5")
LIBRARIES = ["torch", "transformers", "tokenizers", "datasets", "accelerate", "scikit-learn", "hftools"]


@dataclass
class Run:
    """What a recipe's `train` is given. `record` is the content of run.json."""

    folder: RunFolder
    corpus: Corpus
    spec: ModelSpec
    data: DataArguments
    model: ModelArguments
    cleaning: Cleaning
    training: HateTrainingArguments
    options: RunArguments
    record: dict[str, Any]
    # An object for each of the recipe's `more_flags`.
    more: list[Any] = field(default_factory=list)
    # Whether --trials chose its settings.
    searched: bool = False
    # From `hftools.train`.
    callbacks: list[Any] | None = None
    compute_metrics: Callable | None = None
    # Under --refit, the run that comes first and holds out the validation posts.
    rehearsal: Run | None = None

    @property
    def name(self) -> str:
        """What reports call the model. `compare` takes runs of one name for repeats of one experiment."""
        return self.model.model + "+lstm" * self.model.lstm_head + "+lora" * self.model.lora

    @property
    def checkpoint(self) -> Path | None:
        """Where training goes on from, if it was interrupted."""
        return last_checkpoint(self.folder.work)


def make_record(recipe: str, flags: Flags, spec: ModelSpec, corpus: Corpus, world_size: int) -> dict[str, Any]:
    """All that is needed to repeat a run."""
    from_hub = spec.kind == "pretrained" and not Path(spec.source).exists()
    return {
        "format": FORMAT_VERSION,
        "recipe": recipe,
        "arguments": {name: value for name, value in flags.items() if name != "hub_token"},
        "seed": flags["seed"],
        "world_size": world_size,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "fingerprints": corpus.fingerprints(),
        "inputs": {name: sizes_and_times(Path(flags[name])) for name in INPUT_FLAGS if flags.get(name)},
        "base_model": spec.source if from_hub else None,
        "kind": spec.kind,
    }


def sizes_and_times(path: Path) -> list[list[int]]:
    """Enough to notice that a local file or a model's weights were replaced, without reading gigabytes."""
    files = [path] if path.is_file() else sorted(file for file in path.glob("*") if file.suffix in WEIGHT_SUFFIXES)
    if not files:  # A folder of runs.
        files = sorted(file for file in path.glob("*/*") if file.suffix in WEIGHT_SUFFIXES)
    return [[file.stat().st_size, int(file.stat().st_mtime)] for file in files]
