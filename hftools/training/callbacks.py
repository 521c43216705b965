"""One progress bar, and early stopping that survives a resume."""

import sys
from typing import Any

from transformers import ProgressCallback, TrainerCallback, TrainerControl, TrainerState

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
        control.should_training_stop |= out_of_patience(args, state)


def out_of_patience(args: HateTrainingArguments, state: TrainerState) -> bool:
    """Read from the log, which every checkpoint holds, so there is no counter to restore."""
    key = f"eval_{args.metric_for_best_model.removeprefix('eval_')}"
    scores = [entry[key] for entry in state.log_history if key in entry]
    if not scores or not args.early_stopping_patience:
        return False
    best = max(scores) if args.greater_is_better else min(scores)
    # A tie is no sign of overfitting: a model that still answers one label throughout ties with itself.
    return scores[::-1].index(best) >= args.early_stopping_patience
