"""One progress bar, and early stopping that survives a resume."""

import sys
from typing import Any

from transformers import ProgressCallback, TrainerCallback, TrainerControl, TrainerState

from hftools.console import say
from hftools.training.arguments import HateTrainingArguments


class OneBar(ProgressCallback):
    """Shows the latest scores beside the bar, in place of a printed dict for each log."""

    def on_train_begin(self, *arguments: Any, **options: Any) -> None:
        super().on_train_begin(*arguments, **options)
        if self.training_bar is not None and not sys.stderr.isatty():
            self.training_bar.mininterval = self.training_bar.maxinterval = 30  # A log file keeps every redraw.

    def on_log(
        self, args: HateTrainingArguments, state: TrainerState, control: TrainerControl, logs: dict, **_: Any
    ) -> None:
        score = logs.get(f"eval_{args.metric_for_best_model}")
        if self.training_bar is not None and score is not None:
            self.training_bar.set_postfix_str(f"validation {args.metric_for_best_model} {score:.3f}")


class StopEarly(TrainerCallback):
    def on_evaluate(self, args: HateTrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if out_of_patience(args, state) and state.global_step < state.max_steps:
            say(f"\nStopping early: no better validation score in {args.early_stopping_patience} epochs.")
            control.should_training_stop = True


def out_of_patience(args: HateTrainingArguments, state: TrainerState) -> bool:
    """Read from the log, which every checkpoint holds, so there is no counter to restore."""
    key = f"eval_{args.metric_for_best_model.removeprefix('eval_')}"
    latest_first = [entry for entry in reversed(state.log_history) if key in entry]
    if not latest_first or not args.early_stopping_patience:
        return False
    # Of equal scores the latest counts: a model that still gives every post one label ties with itself.
    best = (max if args.greater_is_better else min)(latest_first, key=lambda entry: entry[key])
    return latest_first[0]["epoch"] - best["epoch"] >= args.early_stopping_patience
