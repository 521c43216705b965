"""The one Trainer for every model and task."""

import math
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor, nn
from torch.optim.lr_scheduler import CyclicLR, LRScheduler
from torch.utils.data import Sampler
from transformers import (
    EarlyStoppingCallback,
    EvalPrediction,
    PreTrainedTokenizerFast,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerState,
)

from hftools.data.schema import IGNORED
from hftools.errors import UserError
from hftools.evaluation.scoring import Calibration, Validation
from hftools.inference.network import Network, Signature
from hftools.inference.sharding import sharded
from hftools.inference.torch_runtime import TorchRuntime
from hftools.models.architectures.base import CustomModel
from hftools.models.fast_encoder import FastForward, find_encoder, find_layers, speed_up
from hftools.models.heads import find_head
from hftools.models.opening import task_of
from hftools.models.quick_linear import quicken_linears
from hftools.training.arguments import CYCLICAL_MODES, HateTrainingArguments
from hftools.training.callbacks import OneBar, StopAt
from hftools.training.checkpoints import STATE_FILE, saving_to, step_of
from hftools.training.cuda_graphs import MAX_TOKENS, GraphedStep
from hftools.training.examples import PIECE_TOKENS, Collator, LengthSampler, TokenizedPosts, split_batch
from hftools.training.loss import TaskLoss

Inputs = dict[str, Tensor]
# Over the square root of the number of validation posts, about how far chance moves F1 between two checkpoints.
CHANCE_IN_F1 = 0.25


def require_best_metric(args: HateTrainingArguments, scores: list[str]) -> None:
    if (args.metric_for_best_model or "loss").removeprefix("eval_") not in scores:
        raise UserError(f"--metric_for_best_model must be one of {', '.join(scores)}, or come from compute_metrics.")


class HateTrainer(Trainer):
    """A `Trainer` that takes splits of raw posts, and validates through the code that `hftools.load` runs.

    `compute_loss_func` returns the mean over its batch. `compute_metrics` gets calibrated logits, a row for each
    validation post or token, and its scores are logged beside the task's own.
    """

    def __init__(
        self,
        model: nn.Module,
        args: HateTrainingArguments,
        train_dataset: Dataset,
        eval_dataset: Dataset,
        processing_class: PreTrainedTokenizerFast,
        **options: Any,
    ) -> None:
        self.base_model: Any = getattr(model, "get_base_model", lambda: model)()  # Without peft's wrapper.
        self.task = task_of(self.base_model.config, type(self.base_model).__name__)
        self.signature = Signature.of(self.task, self.base_model.config, processing_class)
        if not options.get("compute_metrics"):
            require_best_metric(args, ["loss", "accuracy", self.task.headline])
        checkpointing = args.gradient_checkpointing or getattr(args, "activation_checkpointing", False)
        if checkpointing and not self.base_model.supports_gradient_checkpointing:
            raise UserError("This model has no layers to recompute. Leave out --gradient_checkpointing.")
        fast = not checkpointing and speed_up(self.base_model, first_token_only=not self.task.per_token)
        args.remove_unused_columns = False
        options.setdefault("data_collator", Collator(self.signature, multiple=1 if args.use_cpu else 16))
        examples = TokenizedPosts(
            train_dataset, self.signature, processing_class.backend_tokenizer, processing_class.unk_token_id
        )
        super().__init__(
            model, args, train_dataset=examples, eval_dataset=eval_dataset, processing_class=processing_class, **options
        )
        self.compute_loss_func: Any = options.get("compute_loss_func") or TaskLoss(
            self.task, train_dataset, args.class_weighting, args.label_smoothing_factor
        )
        self.loss_is_scaled_for_ga = self.model_accepts_loss_kwargs = False

        # Someone else's loss may do what a CUDA graph cannot record.
        graphable = fast and isinstance(self.compute_loss_func, TaskLoss) and not isinstance(model, CustomModel)
        step = partial(self.loss_and_accuracy, model)
        self.graphed = GraphedStep(model, step) if graphable and args.replays_graphs else None
        self.cpu_encoder = find_encoder(self.base_model) if args.use_cpu else None
        if self.cpu_encoder is not None and not args.torch_compile:
            quicken_linears(find_layers(self.cpu_encoder), args.backward_share, args.int8_forward)
        self.accuracies: list[Tensor] = []
        self.calibrations: dict[int, Calibration] = {}
        self.step_seconds, self.last_tick = 0.0, 0.0
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        if not args.disable_tqdm:
            self.add_callback(OneBar)
        if args.stop_at_epoch is not None:
            self.add_callback(StopAt(args.stop_at_epoch))
        stops_early = any(isinstance(one, EarlyStoppingCallback) for one in self.callback_handler.callbacks)
        if args.early_stopping_patience and args.eval_strategy != "no" and not stops_early:
            self.add_callback(EarlyStoppingCallback(math.ceil(args.early_stopping_patience * self.evals_per_epoch())))

    def evals_per_epoch(self) -> float:
        if self.args.eval_strategy == "epoch":
            return 1
        steps = math.ceil(len(self.train_dataset) / self.get_total_train_batch_size(self.args))
        total = self.args.max_steps if self.args.max_steps > 0 else steps * self.args.num_train_epochs
        return steps / (self.args.eval_steps * (total if self.args.eval_steps < 1 else 1))

    def train(self, resume_from_checkpoint: Path | str | None = None, **options: Any) -> Any:
        self.last_tick = time.perf_counter()
        self.remember_frozen_states()
        if not resume_from_checkpoint:
            return super().train(**options)
        saved = TrainerState.load_from_json(Path(resume_from_checkpoint, STATE_FILE))
        self.step_seconds = max((entry.get("step_seconds", 0) for entry in saved.log_history), default=0)
        if not saved.stateful_callbacks["TrainerControl"]["args"]["should_training_stop"]:
            return super().train(str(resume_from_checkpoint), **options)
        # Training had ended. The stock loop would take one more step before it noticed.
        self.state = saved
        self._load_from_checkpoint(self.restored_checkpoint or resume_from_checkpoint)
        return None

    def remember_frozen_states(self) -> None:
        """It pays only where this process meets each post more than once."""
        args, forward = self.args, getattr(self.cpu_encoder, "forward", None)
        repeats = args.num_train_epochs > 1 and args.max_steps <= 0 and args.world_size == 1
        if isinstance(forward, FastForward) and repeats and not (args.neftune_noise_alpha or args.torch_compile):
            dtype = torch.bfloat16 if self.accelerator.mixed_precision == "bf16" else torch.float32
            forward.remember([example.ids for example in self.train_dataset], dtype)

    @property
    def restored_checkpoint(self) -> str | None:
        return self.state.best_model_checkpoint if self.args.load_best_model_at_end else None

    def final_calibration(self) -> Calibration:
        """For the weights that `train` left in the model."""
        step = step_of(Path(self.restored_checkpoint)) if self.restored_checkpoint else self.state.global_step
        return self.calibrations.get(step) or self.validate(self.eval_dataset).calibration

    def compute_loss(self, model: nn.Module, inputs: Inputs, **_: Any) -> Tensor:
        loss, accuracy = self.loss_and_accuracy(model, inputs)
        self.accuracies.append(accuracy)
        return loss

    def loss_and_accuracy(self, model: nn.Module, inputs: Inputs) -> tuple[Tensor, Tensor]:
        outputs, labels = (
            model(input_ids=inputs["input_ids"], attention_mask=inputs["attention_mask"]),
            inputs["labels"],
        )
        loss = self.compute_loss_func(outputs, labels, num_items_in_batch=(labels != IGNORED).sum())
        return loss, self.task.accuracy(outputs.logits.detach(), labels)

    def training_step(self, model: nn.Module, inputs: Inputs, *rest: Any) -> Tensor:
        if self.cpu_encoder is not None and inputs["input_ids"].numel() > PIECE_TOKENS:
            return self.step_in_pieces(model, inputs)
        if self.graphed is None or inputs["input_ids"].numel() > MAX_TOKENS:
            return super().training_step(model, inputs, *rest)
        if not model.training:
            model.train()
        loss, accuracy = self.graphed(inputs)
        self.accuracies.append(accuracy)
        return loss

    def step_in_pieces(self, model: nn.Module, inputs: Inputs) -> Tensor:
        """The same gradient. A batch of an epoch's longest posts would otherwise take gigabytes, mostly for padding."""
        model.train()
        pieces, totals = split_batch(inputs, self.task), torch.zeros(2)
        for piece in pieces:
            share = len(piece["labels"]) / len(inputs["labels"])
            with nullcontext() if piece is pieces[-1] else self.accelerator.no_sync(model):
                loss, accuracy = self.loss_and_accuracy(model, piece)
                self.accelerator.backward(loss * share / self.current_gradient_accumulation_steps)
            totals += torch.stack([loss.detach(), accuracy]) * share
        self.accuracies.append(totals[1])
        return totals[0] / self.current_gradient_accumulation_steps

    def validate(self, split: Dataset) -> Validation:
        runtime = TorchRuntime(self.model.eval(), self.task, self.args.bf16, recheck=False)
        tokenizer, columns = self.processing_class.backend_tokenizer, split.with_format(None)[:]
        network = Network(self.signature, tokenizer, runtime, self.args.per_device_eval_batch_size)
        logits, can_shift = sharded(network.logits, columns["text"]), find_head(self.model).bias is not None
        validation = self.task.validate(logits, columns[self.task.column], self.signature.outputs, can_shift)
        if not np.isfinite(validation.logits).all():
            raise UserError("Training diverged: the model's scores are no longer numbers. Lower --learning_rate.")
        return validation

    def evaluate(
        self, eval_dataset: Dataset | None = None, metric_key_prefix: str = "eval", **_: Any
    ) -> dict[str, float]:
        logits, targets, calibration, scores = self.validate(
            self.eval_dataset if eval_dataset is None else eval_dataset
        )
        if eval_dataset is None:
            self.calibrations[self.state.global_step] = calibration
        tensors = torch.from_numpy(logits).float(), torch.from_numpy(targets)
        fit = {"loss": self.task.cross_entropy(*tensors).mean().item(), "accuracy": self.task.accuracy(*tensors).item()}
        theirs = (
            self.compute_metrics(EvalPrediction(calibration.apply(logits), targets)) if self.compute_metrics else {}
        )
        scores = fit | scores | theirs
        require_best_metric(self.args, list(scores))
        metrics = {f"{metric_key_prefix}_{name}": score for name, score in scores.items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs and self.accuracies:
            logs["accuracy"] = torch.stack(self.accuracies).mean().item()
            self.accuracies.clear()
        super().log(logs | {"step_seconds": self.step_seconds}, start_time)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LRScheduler:
        if self.args.cyclical in CYCLICAL_MODES:
            self.lr_scheduler = CyclicLR(
                optimizer or self.optimizer,
                base_lr=self.args.learning_rate / 10,
                max_lr=self.args.learning_rate,
                step_size_up=max(1, num_training_steps / self.args.cycles / 2),
                mode=self.args.cyclical,
                gamma=self.args.cycle_gamma,
                cycle_momentum=False,
            )
        return super().create_scheduler(num_training_steps, optimizer)

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        """Not counted: the stock count walks every parameter at every step."""
        return 0

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        if self.args.train_sampling_strategy != "group_by_length":
            return super()._get_train_sampler(train_dataset)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        lengths = [len(example.ids) for example in self.train_dataset]
        return LengthSampler(lengths, self.get_total_train_batch_size(self.args), seed)

    def _maybe_log_save_evaluate(self, *arguments: Any, **options: Any) -> None:
        """Called after each step, so the time between calls is training's own."""
        self.step_seconds += time.perf_counter() - self.last_tick
        super()._maybe_log_save_evaluate(*arguments, **options)
        self.last_tick = time.perf_counter()

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        """Of checkpoints that differ by no more than chance, the later tends to do better on new posts."""
        is_best = super()._determine_best_metric(metrics, trial) or self.ties_with_best(metrics)
        if is_best and self.args.load_best_model_at_end:
            # One that falls between two saves would be lost, so it is saved at once.
            self.state.best_global_step, self.control.should_save = self.state.global_step, True
        return is_best

    def ties_with_best(self, metrics: dict[str, float]) -> bool:
        chosen = (self.args.metric_for_best_model or "").removeprefix("eval_")
        if chosen != self.task.headline or not self.args.greater_is_better:
            return False
        return metrics[f"eval_{chosen}"] >= self.state.best_metric - CHANCE_IN_F1 / math.sqrt(len(self.eval_dataset))

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        with saving_to(self.args.output_dir):
            super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        # The state file that follows marks the checkpoint as whole, so every process must have written its part.
        self.accelerator.wait_for_everyone()
