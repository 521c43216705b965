"""What a recipe states, and how its choices and the user's become one run's flags."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from hftools.data.corpus import Corpus
from hftools.data.reading import split_entries
from hftools.data.schema import Task
from hftools.inference.torch_runtime import best_device
from hftools.models.fast_encoder import FAST_LAYERS
from hftools.models.names import ModelSpec
from hftools.models.opening import open_config
from hftools.models.precision import has_bf16, int8_is_quickest
from hftools.training.arguments import HateTrainingArguments
from hftools.training.trainer import HateTrainer
from hftools.workflows.flags import Flags
from hftools.workflows.run import Run

LORA_LEARNING_RATE = 1e-3
# The rate falls as an encoder deepens past six layers. Twelve are undertrained below this, with the lowest frozen.
TWELVE_LAYER_RATE = 6e-5
# A file with fewer posts gets more epochs in proportion, up to five times as many, so that it has enough updates.
ENOUGH_POSTS = 5000
# Half of BERT's width, as in MiniLM.
NARROW = 384

GENERAL_DEFAULTS: Flags = {
    "seed": 42,
    "num_train_epochs": 2,
    "early_stopping_patience": HateTrainingArguments.early_stopping_patience,
    "per_device_train_batch_size": 32,
    "train_sampling_strategy": "group_by_length",
    "save_total_limit": 2,
    "restore_callback_states_from_checkpoint": True,
    # The filter hides a diverged loss, and makes a GPU wait at every step.
    "logging_nan_inf_filter": False,
    "dataloader_pin_memory": False,
    "ddp_find_unused_parameters": False,
    "report_to": "none",
    "disable_tqdm": False,
}


@dataclass
class Recipe:
    """A task's choices, as flags. Each layer overrides the one before it.

    1. `GENERAL_DEFAULTS`.
    2. The model's own settings: a paper's, or for any pretrained encoder `for_encoders`, then `for_datasets`.
    3. `for_default_model`, for the model that `defaults` names.
    4. `defaults`.
    5. The user's flags.

    In the first two, epochs and patience grow for a small file, and an encoder's learning rate follows its size.
    """

    name: str
    task: Task
    train: Callable[[Run], HateTrainer]
    defaults: Flags
    for_encoders: Flags = field(default_factory=dict)
    for_default_model: Flags = field(default_factory=dict)
    for_datasets: dict[str, Flags] = field(default_factory=dict)
    description: str | None = None
    sample_column: str | None = None
    more_flags: list[type] = field(default_factory=list)
    # Each run's own splits go through it, so a fold's test posts are already apart.
    prepare: Callable[[Corpus], Corpus] = lambda corpus: corpus
    afterwards: Callable[[Run], None] = lambda run: None
    neural_only: bool = False
    # The label column of a --train_file, where inference would pick another.
    file_column: str | None = None

    def flags_for(self, spec: ModelSpec, task: Task, given: Flags, posts: int = ENOUGH_POSTS) -> Flags:
        """All the flags of one model's run. `given` are the last two layers, with `model` and `use_cpu` settled."""
        own = self.encoder_flags(spec, task, given) if spec.kind == "pretrained" else spec.training
        flags: Flags = GENERAL_DEFAULTS | {"metric_for_best_model": task.headline} | own
        for flag in ("num_train_epochs", "early_stopping_patience"):
            flags[flag] = math.ceil(flags[flag] * min(max(ENOUGH_POSTS / posts, 1), 5))
        flags |= (self.for_default_model if given["model"] == self.defaults["model"] else {}) | given
        return schedule_flags(flags) | flags

    def encoder_flags(self, spec: ModelSpec, task: Task, given: Flags) -> Flags:
        config = open_config(spec.source, given.get("trust_remote_code", False))
        depth = getattr(config, "num_hidden_layers", 12)
        flags: Flags = {"warmup_steps": 0.1, "weight_decay": 0.01, **task.encoder_settings}
        # Sampling's noise grows with each layer that it passes. This keeps it about as large as dropout's.
        flags["backward_share"] = round(depth / (depth + 9), 2)
        # The data may turn out to be of another task, as Jigsaw's is with one label column.
        flags |= self.for_encoders if task is self.task else {}
        for name in split_entries(given.get("dataset")):
            flags |= self.for_datasets.get(name.lower(), {})
        if given.get("lora"):
            # New emoji tokens would put the whole embedding table in the adapter.
            flags |= {"learning_rate": LORA_LEARNING_RATE, "keep_emoji": False}
        rate = flags["learning_rate"]
        flags["learning_rate"] = min(rate, max(rate * 6, TWELVE_LAYER_RATE * 12) / depth)
        # Adam's step changes a narrow layer's output less, and would leave such a model undertrained.
        flags["learning_rate"] *= 2 if getattr(config, "hidden_size", 768) <= NARROW else 1
        device = torch.device("cpu") if given["use_cpu"] else best_device()
        precision_chosen = given.get("fp16") or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
        flags["bf16"] = has_bf16(device) and not precision_chosen
        flags.setdefault("int8_forward", device.type == "cpu" and int8_is_quickest())
        # Other encoders may leave weights unused, as Longformer does its global attention. Looking for them is slow.
        flags["ddp_find_unused_parameters"] = config.model_type not in FAST_LAYERS
        return flags


def schedule_flags(flags: Flags) -> Flags:
    """Validate, log and save together: each epoch, or at the interval that was given for one of them."""
    interval = flags.get("eval_steps") or flags.get("save_steps")
    evaluation = flags.get("eval_strategy", "steps" if interval else "epoch")
    saving = flags.get("save_strategy", "epoch" if evaluation == "no" else evaluation)
    return {
        "eval_strategy": evaluation,
        "save_strategy": saving,
        "logging_strategy": "steps" if evaluation == "steps" or "logging_steps" in flags else "epoch",
        **(dict.fromkeys(["eval_steps", "save_steps", "logging_steps"], interval) if interval else {}),
        "load_best_model_at_end": evaluation != "no" and saving in (evaluation, "best"),
    }
