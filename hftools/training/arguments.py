"""`TrainingArguments`, with a few more flags and defaults that suit this task and this machine."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import TrainingArguments

from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.metrics import headline
from hftools.inference.torch_runtime import best_device
from hftools.models.fast_encoder import PARTS, has_bf16
from hftools.models.names import ModelSpec
from hftools.models.opening import open_config
from hftools.training.schedules import POLICIES

# For an encoder of up to six layers. A deeper one gets proportionally less.
LEARNING_RATES = {Task.SINGLE_LABEL: 6e-5, Task.MULTI_LABEL: 1e-4, Task.TAGGING: 2e-4}
LORA_LEARNING_RATE = 1e-3
# A file with fewer posts gets more epochs in proportion, up to five times as many, so that it has enough updates.
ENOUGH_POSTS = 5000


@dataclass
class HateTrainingArguments(TrainingArguments):
    frozen_layers: int | None = field(
        default=None,
        metadata={
            "help": "Lower layers of a pretrained encoder to freeze, with its embeddings. Default: a third of them, "
            "or half for a tagger. 0 trains every weight."
        },
    )
    class_weighting: float = field(
        default=0.5, metadata={"help": "Weigh classes by rarity to this power: 0 is off, 1 fully balances them."}
    )
    spanless_share: float = field(
        default=0.25,
        metadata={"help": "Taggers: add unmarked sentences of training posts until this share has no span. 0 is off."},
    )
    early_stopping_patience: int = field(
        default=3, metadata={"help": "Stop after this many epochs without a better score. 0 never stops early."}
    )
    cyclical: str | None = field(
        default=None,
        metadata={"help": "Cycle the learning rate up to --learning_rate.", "choices": [*POLICIES, "none"]},
    )
    cycles: int = field(default=4, metadata={"help": "How many cycles the whole training takes."})
    cycle_gamma: float = field(
        default=0.999, metadata={"help": "What exp_range multiplies the amplitude by each step."}
    )
    lora: bool = field(default=False, metadata={"help": "Train a LoRA adapter, and merge it before saving."})
    lora_rank: int = field(default=16, metadata={"help": "The rank of the LoRA matrices."})

    per_device_eval_batch_size: int = field(
        default=4096,
        metadata={"help": "The most posts in a validation batch. Batches are also limited by their tokens."},
    )

    def __post_init__(self) -> None:
        lowest = {"class_weighting": 0, "early_stopping_patience": 0, "frozen_layers": 0, "learning_rate": 0, "seed": 0}
        lowest |= {"cycles": 1, "lora_rank": 1, "per_device_train_batch_size": 1, "gradient_accumulation_steps": 1}
        lowest["per_device_eval_batch_size"] = 1
        for name, least in lowest.items():
            if (value := getattr(self, name)) is not None and not value >= least:
                raise UserError(f"--{name} must be at least {least}, but is {value}.")
        if self.num_train_epochs <= 0 and self.max_steps <= 0:
            raise UserError(f"--num_train_epochs must be above 0, but is {self.num_train_epochs}.")
        if not 0 <= self.spanless_share < 1:
            raise UserError(f"--spanless_share must be from 0 to under 1, but is {self.spanless_share}.")
        if str(self.resume_from_checkpoint).lower() not in ("none", "true"):
            raise UserError(
                "Leave out --resume_from_checkpoint: the same command resumes by itself. --model starts from a run."
            )
        super().__post_init__()
        # Several GPUs get a process each, never one process with copies of the model.
        self._n_gpu = min(self.n_gpu, 1)

    @property
    def replays_graphs(self) -> bool:
        """Whether a step is only a forward and a backward pass on one GPU, with nothing to scale, add up or send."""
        alone = self.world_size == self.gradient_accumulation_steps == 1
        stock_step = self.mixed_precision == "fp16" or self.torch_compile or self.torch_empty_cache_steps
        return self.device.type == "cuda" and alone and not stock_step


@contextmanager
def blame_flags() -> Iterator[None]:
    """Some flags are checked only as the Trainer sets up, such as an optimizer whose package is missing."""
    try:
        yield
    except (ImportError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(f"Training cannot start with these flags: {error}") from error


def runs_on_cpu(flags: dict[str, Any]) -> bool:
    asked = flags.get("use_cpu") or os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
    return bool(asked) or best_device().type == "cpu"


def with_defaults(flags: dict[str, Any], spec: ModelSpec, corpus: Corpus) -> dict[str, Any]:
    """Fill in the flags that were not given, where transformers' own defaults would serve badly."""
    # Without use_cpu, CPU processes would each train their own copy and never exchange a gradient.
    cpu = runs_on_cpu(flags)
    device = torch.device("cpu") if cpu else best_device()
    precision_chosen = flags.get("fp16") or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
    evaluation = flags.get("eval_strategy", "steps" if flags.keys() & {"eval_steps", "save_steps"} else "epoch")
    saving = flags.get("save_strategy", "epoch" if evaluation == "no" else evaluation)
    interval = flags.get("eval_steps") or flags.get("save_steps")
    scores = ["loss", "accuracy", headline(corpus.task)]
    if flags.get("metric_for_best_model", "loss").removeprefix("eval_") not in scores:
        raise UserError(f"--metric_for_best_model must be one of {', '.join(scores)}.")
    shortage = min(max(ENOUGH_POSTS / len(corpus.splits["train"]), 1), 5)
    defaults = {
        "per_device_train_batch_size": 32,
        "num_train_epochs": math.ceil(spec.training.get("num_train_epochs", 2) * shortage),
        "train_sampling_strategy": "group_by_length",
        "eval_strategy": evaluation,
        "save_strategy": saving,
        "logging_strategy": "steps" if evaluation == "steps" or "logging_steps" in flags else "epoch",
        **(dict.fromkeys(["eval_steps", "save_steps", "logging_steps"], interval) if interval else {}),
        "load_best_model_at_end": evaluation != "no" and saving in (evaluation, "best"),
        "metric_for_best_model": headline(corpus.task),
        "save_total_limit": 2,
        # The filter hides a diverged loss, and makes a GPU wait at every step.
        "logging_nan_inf_filter": False,
        "dataloader_pin_memory": False,
        "ddp_find_unused_parameters": False,
        "report_to": "none",
        "disable_tqdm": False,
    }
    if corpus.task is Task.TAGGING:
        # Recorded with the run, so that one begun with another share is not resumed.
        defaults["spanless_share"] = HateTrainingArguments.spanless_share
    if spec.kind == "pretrained":
        config = open_config(spec.source, flags.get("trust_remote_code", False))
        depth = getattr(config, "num_hidden_layers", 12)
        # Other encoders may leave weights unused, as Longformer does its global attention. Looking for them is slow.
        defaults["ddp_find_unused_parameters"] = config.model_type not in PARTS
        rate = LORA_LEARNING_RATE if flags.get("lora") else LEARNING_RATES[corpus.task]
        defaults |= {"learning_rate": rate * min(1, 6 / depth), "warmup_steps": 0.1, "weight_decay": 0.01}
        defaults["bf16"] = has_bf16(device) and not precision_chosen
    return defaults | flags | {"use_cpu": cpu}
