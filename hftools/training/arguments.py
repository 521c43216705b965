"""`TrainingArguments`, with a few more flags."""

from dataclasses import dataclass, field

import torch
from transformers import Trainer, TrainingArguments, get_scheduler
from transformers.integrations import get_available_reporting_integrations

from hftools.errors import UserError, require_at_least

CYCLICAL_MODES = ("triangular", "triangular2", "exp_range")
UPPER_LIMITS = {"label_smoothing_factor": 1, "adam_beta1": 1, "adam_beta2": 1, "seed": 2**32, "data_seed": 2**32}


@dataclass
class HateTrainingArguments(TrainingArguments):
    class_weighting: float = field(
        default=0.5, metadata={"help": "Weigh classes by rarity to this power: 0 is off, 1 fully balances them."}
    )
    backward_share: float = field(
        default=1,
        metadata={"help": "On a CPU, the share of tokens that an encoder's backward pass samples. 1 is all."},
    )
    int8_forward: bool = field(
        default=False, metadata={"help": "On a CPU, round an encoder's products to int8 while it trains."}
    )
    early_stopping_patience: int = field(
        default=3, metadata={"help": "Stop after this many epochs without a better score. 0 never stops early."}
    )
    cyclical: str | None = field(
        default=None,
        metadata={"help": "Cycle the learning rate up to --learning_rate.", "choices": [*CYCLICAL_MODES, "none"]},
    )
    cycles: int = field(default=4, metadata={"help": "How many cycles the whole training takes."})
    cycle_gamma: float = field(
        default=0.999, metadata={"help": "exp_range multiplies the amplitude by this each step."}
    )
    per_device_eval_batch_size: int = field(
        default=4096, metadata={"help": "The most posts in a validation batch. Batches are also limited in tokens."}
    )
    # Not a flag: a refit stops where its rehearsal did best.
    stop_at_epoch: float | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        require_at_least(self, class_weighting=0, early_stopping_patience=0, learning_rate=0, cycles=1)
        require_at_least(
            self, per_device_train_batch_size=1, per_device_eval_batch_size=1, gradient_accumulation_steps=1
        )
        require_at_least(self, adam_epsilon=0, weight_decay=0)
        for name, limit in UPPER_LIMITS.items():
            if not 0 <= (value := getattr(self, name) or 0) < limit:
                raise UserError(f"--{name} must be from 0 to below {limit}, but is {value}.")
        if not 0 < self.backward_share <= 1:
            raise UserError(f"--backward_share must be above 0 and at most 1, but is {self.backward_share}.")
        if self.num_train_epochs <= 0 and self.max_steps <= 0:
            raise UserError(f"--num_train_epochs must be above 0, but is {self.num_train_epochs}.")
        if str(self.resume_from_checkpoint).lower() not in ("none", "true"):
            raise UserError(
                "Leave out --resume_from_checkpoint: the same command resumes by itself. --model starts from a run."
            )
        super().__post_init__()
        # Several GPUs get a process each, never one process with copies of the model.
        self._n_gpu = min(self.n_gpu, 1)
        self.check_set_up()

    def check_set_up(self) -> None:
        """Try what the Trainer would find wrong only after the model is built."""
        available = get_available_reporting_integrations()
        if missing := [name for name in self.report_to if name not in available]:
            raise UserError(f"--report_to {missing[0]} is not installed. Installed: {', '.join(available) or 'none'}.")
        stand_in = torch.nn.Linear(1, 1)
        try:
            if not self.optim_target_modules:
                Trainer.get_optimizer_cls_and_kwargs(self, stand_in)
            optimizer = torch.optim.SGD(stand_in.parameters(), self.learning_rate)
            get_scheduler(self.lr_scheduler_type, optimizer, 1, 10, self.lr_scheduler_kwargs)
        except (ImportError, TypeError, ValueError) as error:
            raise UserError(
                f"Training cannot start with these flags for --optim and --lr_scheduler_type: {error}"
            ) from None

    @property
    def replays_graphs(self) -> bool:
        """Whether a step is only a forward and a backward pass on one GPU, with nothing to scale, add up or send."""
        alone = self.world_size == self.gradient_accumulation_steps == 1
        stock_step = self.mixed_precision == "fp16" or self.torch_compile or self.torch_empty_cache_steps
        return self.device.type == "cuda" and alone and not stock_step
