"""The callbacks that HateTrainer adds."""

import sys
from typing import Any

from transformers import ProgressCallback, TrainerCallback, TrainerControl, TrainerState, TrainingArguments


class StopAt(TrainerCallback):
    def __init__(self, epoch: float) -> None:
        self.epoch = epoch

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        control.should_training_stop |= round(state.epoch - self.epoch, 6) >= 0


class OneBar(ProgressCallback):
    """Shows the latest scores beside the bar, in place of a printed dict for each log."""

    def on_train_begin(self, *arguments: Any, **options: Any) -> None:
        super().on_train_begin(*arguments, **options)
        if self.training_bar is not None and not sys.stderr.isatty():
            self.training_bar.mininterval = self.training_bar.maxinterval = 30  # A log file keeps every redraw.

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, logs: dict, **_: Any
    ) -> None:
        score = logs.get(f"eval_{args.metric_for_best_model}")
        if self.training_bar is not None and score is not None:
            self.training_bar.set_postfix_str(f"validation {args.metric_for_best_model} {score:.3f}")
