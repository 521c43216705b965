"""The one Trainer for every model and task."""

import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import Sampler
from transformers import (
    PreTrainedModel,
    PreTrainedTokenizerFast,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerState,
)

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.inference.network import Network, Signature
from hftools.inference.torch_runtime import TorchRuntime
from hftools.models.architectures.base import CustomModel
from hftools.models.fast_encoder import find_encoder, speed_up
from hftools.models.freezing import add_lora, freeze_lower_layers
from hftools.training.arguments import HateTrainingArguments, blame_flags
from hftools.training.callbacks import OneBar, StopEarly, out_of_patience
from hftools.training.checkpoints import STATE_FILE, saving_to, step_of
from hftools.training.cuda_graphs import MOST_TOKENS, GraphedStep
from hftools.training.examples import PIECE_TOKENS, Collator, LengthSampler, encode, posts_to_learn, split_batch
from hftools.training.loss import batch_accuracy, class_weights, task_loss
from hftools.training.schedules import POLICIES, cyclical_schedule
from hftools.training.validation import Validation, fold_into_head, validate

SHORTEST_WINDOW = 64


class HateTrainer(Trainer):
    """Takes splits of raw posts. After `train`, the model is the best checkpoint with its calibration folded in."""

    def __init__(
        self,
        model: PreTrainedModel,
        args: HateTrainingArguments,
        train_dataset: Dataset,
        eval_dataset: Dataset,
        processing_class: PreTrainedTokenizerFast,
        **options: Any,
    ) -> None:
        self.task = next(task for task in Task if task.column in train_dataset.column_names)
        self.signature = Signature.of(self.task, model.config, processing_class)
        widest = replace(self.signature, window=self.signature.limit).windower(processing_class.backend_tokenizer)
        examples, self.cut_posts = encode(posts_to_learn(train_dataset, self.task, args), self.signature, widest)
        self.posts = len(train_dataset)
        self.lengths = [len(example.ids) for example in examples]
        if self.task is not Task.TAGGING:
            # A long post is read in windows about as long as the posts that the model learnt from.
            window = max(SHORTEST_WINDOW, int(np.percentile(self.lengths, 95)))
            model.config.long_post_window = self.signature.window = window

        self.sizes = {"parameters": model.num_parameters()}
        freeze_lower_layers(model, self.task, args.frozen_layers)
        adapted = add_lora(model, args.lora_rank) if args.lora else model
        self.sizes["trainable_parameters"] = model.num_parameters(only_trainable=True)
        checkpointing = args.gradient_checkpointing or getattr(args, "activation_checkpointing", False)
        if checkpointing and not model.supports_gradient_checkpointing:
            raise UserError("This model has no layers to recompute. Leave out --gradient_checkpointing.")
        fast = not checkpointing and speed_up(model, first_token_only=self.task is not Task.TAGGING)
        args.remove_unused_columns = False
        options.setdefault("data_collator", Collator(self.signature, multiple=1 if args.use_cpu else 16))
        with blame_flags():
            super().__init__(
                adapted,
                args,
                train_dataset=examples,
                eval_dataset=eval_dataset,
                processing_class=processing_class,
                **options,
            )

        # The loss is a plain mean, whatever the signature of the model's `forward` suggests.
        self.model_accepts_loss_kwargs = False
        weights = class_weights(examples, self.task, model.config.num_labels, args.class_weighting)
        self.class_weights = weights.to(args.device)
        graphable = fast and args.replays_graphs and not isinstance(model, CustomModel)
        self.graphed = GraphedStep(adapted, partial(self.loss_and_accuracy, adapted)) if graphable else None
        self.in_pieces = args.use_cpu and find_encoder(model) is not None
        self.accuracies: list[Tensor] = []
        self.validations: dict[int, Validation] = {}
        self.step_seconds, self.last_tick = 0.0, 0.0
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(StopEarly)
        if not args.disable_tqdm:
            self.add_callback(OneBar)

    def train(self, resume_from_checkpoint: Path | str | None = None, **options: Any) -> Any:
        checkpoint = Path(resume_from_checkpoint) if resume_from_checkpoint else None
        saved = TrainerState.load_from_json(checkpoint / STATE_FILE) if checkpoint else TrainerState()
        self.step_seconds = max((entry.get("step_seconds", 0) for entry in saved.log_history), default=0)
        self.last_tick = time.perf_counter()
        if checkpoint and (saved.global_step >= saved.max_steps or out_of_patience(self.args, saved)):
            # Training had ended. The stock loop would take one more step before it noticed.
            self.state, output = saved, None
            self._load_from_checkpoint((self.args.load_best_model_at_end and saved.best_model_checkpoint) or checkpoint)
        else:
            output = super().train(checkpoint and str(checkpoint), **options)
        restored = self.args.load_best_model_at_end and self.state.best_model_checkpoint
        step = step_of(Path(restored)) if restored else self.state.global_step
        fold_into_head(self.model, (self.validations.get(step) or self.validate(self.eval_dataset)).calibration)
        return output

    def save_final(self, folder: Path) -> None:
        """Save an ordinary checkpoint. A LoRA adapter is merged into it, and also kept beside it."""
        model = self.accelerator.unwrap_model(self.model)
        if self.args.lora:
            model.save_pretrained(folder / "adapter", save_embedding_layers=False)
            (folder / "adapter" / "README.md").unlink(missing_ok=True)
            model = model.merge_and_unload()
        model.save_pretrained(folder)
        self.processing_class.save_pretrained(folder)

    def facts(self) -> dict[str, Any]:
        """What `metrics.json` says of the training. The rate leaves out evaluation and saving."""
        on_gpu = self.args.device.type == "cuda"
        return self.sizes | {
            "samples_per_second": self.posts * self.state.epoch / self.step_seconds,
            "epochs": self.state.epoch,
            "device": torch.cuda.get_device_name(self.args.device) if on_gpu else self.args.device.type,
            "precision": {"no": "fp32"}.get(self.accelerator.mixed_precision, self.accelerator.mixed_precision),
            "history": self.state.log_history,
        }

    def compute_loss(self, model: nn.Module, inputs: dict[str, Tensor], **_: Any) -> Tensor:
        loss, accuracy = self.loss_and_accuracy(model, inputs)
        self.accuracies.append(accuracy)
        return loss

    def loss_and_accuracy(self, model: nn.Module, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits = model(input_ids=inputs["input_ids"], attention_mask=inputs["attention_mask"]).logits.float()
        loss = task_loss(self.task, logits, inputs["labels"], self.class_weights, self.args.label_smoothing_factor)
        return loss, batch_accuracy(self.task, logits.detach(), inputs["labels"])

    def training_step(self, model: nn.Module, inputs: dict[str, Tensor], *rest: Any) -> Tensor:
        if self.in_pieces and inputs["input_ids"].numel() > PIECE_TOKENS:
            return self.step_in_pieces(model, inputs)
        if self.graphed is None or inputs["input_ids"].numel() > MOST_TOKENS:
            return super().training_step(model, inputs, *rest)
        if not model.training:
            model.train()
        loss, accuracy = self.graphed(inputs)
        self.accuracies.append(accuracy)
        return loss

    def step_in_pieces(self, model: nn.Module, inputs: dict[str, Tensor]) -> Tensor:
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
        tokenizer, rows = self.processing_class.backend_tokenizer, self.args.per_device_eval_batch_size
        return validate(Network(self.signature, tokenizer, runtime, rows), split, self.model)

    def evaluate(
        self, eval_dataset: Dataset | None = None, metric_key_prefix: str = "eval", **_: Any
    ) -> dict[str, float]:
        validation = self.validate(self.eval_dataset if eval_dataset is None else eval_dataset)
        if eval_dataset is None:
            self.validations[self.state.global_step] = validation
        metrics = {f"{metric_key_prefix}_{name}": score for name, score in validation.scores.items()}
        self.log(metrics)
        self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs and self.accuracies:
            logs["accuracy"] = torch.stack(self.accuracies).mean().item()
            self.accuracies.clear()
        super().log(logs | {"step_seconds": self.step_seconds}, start_time)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LRScheduler:
        if self.args.cyclical in POLICIES:
            steps_per_cycle = max(2, num_training_steps / self.args.cycles)
            self.lr_scheduler = cyclical_schedule(
                optimizer or self.optimizer, self.args.cyclical, steps_per_cycle, self.args.cycle_gamma
            )
        with blame_flags():
            return super().create_scheduler(num_training_steps, optimizer)

    def create_optimizer(self, *arguments: Any) -> Optimizer:
        with blame_flags():
            return super().create_optimizer(*arguments)

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        """Not counted: the stock count walks every parameter at every step."""
        return 0

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        if self.args.train_sampling_strategy != "group_by_length":
            return super()._get_train_sampler(train_dataset)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return LengthSampler(self.lengths, self.get_total_train_batch_size(self.args), seed)

    def _maybe_log_save_evaluate(self, *arguments: Any, **options: Any) -> None:
        """Called after each step, so the time between calls is training's own."""
        self.step_seconds += time.perf_counter() - self.last_tick
        super()._maybe_log_save_evaluate(*arguments, **options)
        self.last_tick = time.perf_counter()

    def _determine_best_metric(self, *arguments: Any, **options: Any) -> bool:
        """A best model that falls between two saves would be lost, so it is saved at once."""
        is_best = super()._determine_best_metric(*arguments, **options)
        self.control.should_save |= is_best and self.args.load_best_model_at_end
        return is_best

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        with saving_to(self.args.output_dir):
            super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        # The state file that follows marks the checkpoint as whole, so every process must have written its part.
        self.accelerator.wait_for_everyone()
