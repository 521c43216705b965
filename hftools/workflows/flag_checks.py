"""A flag that was given has its effect, or is refused before any training."""

import os
from collections.abc import Callable, Collection
from dataclasses import MISSING, dataclass, fields

from transformers import TrainingArguments

from hftools.augmentation.copies import WORD_METHODS
from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.names import ModelSpec
from hftools.models.registry import ARCHITECTURES
from hftools.training.arguments import HateTrainingArguments
from hftools.workflows.flags import GROUPS, Flags

DEFAULTS = {field.name: field.default for group in GROUPS for field in fields(group) if field.default is not MISSING}
DEFAULTS |= dict.fromkeys(["do_train", "do_eval", "do_predict"], True)
# Each model has its own, so transformers' value is a choice like any other.
DEFAULTS |= dict.fromkeys(["learning_rate", "num_train_epochs", "per_device_train_batch_size"])

UNSUPPORTED = {
    "each process holds the whole model": "fsdp fsdp_config deepspeed parallelism_config",
    "a run always trains, validates and tests": "do_train do_eval do_predict",
    "validation posts are scored as `hftools predict` scores them": (
        "bf16_full_eval fp16_full_eval prediction_loss_only eval_do_concat_batches eval_use_gather_object "
        "eval_accumulation_steps include_for_metrics batch_eval_metrics"
    ),
    "--text_column and --label_column choose the columns": "remove_unused_columns label_names length_column_name",
    "the loss is a mean over posts": "average_tokens_across_devices",
    "its kernels are for language models": "use_liger_kernel liger_kernel_config",
    "all machines share one --output_dir": "save_on_each_node",
    "resuming needs the optimizer, and checkpoints go when a run ends": "save_only_model",
    "a half-trained model would be saved as finished. --save_steps limits what a kill costs": "enable_jit_checkpoint",
}
UNSUPPORTED_LAUNCHES = {"ACCELERATE_USE_FSDP": "FSDP", "ACCELERATE_USE_DEEPSPEED": "DeepSpeed"}

_FOR_ANY_MODEL = ("output_dir", "seed", "use_cpu", "disable_tqdm", "do_", "push_to_hub", "hub_")
_FOR_TRAINER = [field.name for field in fields(HateTrainingArguments) if not field.name.startswith(_FOR_ANY_MODEL)]
_SCHEDULE = [field.name for field in fields(TrainingArguments) if field.name.startswith(("lr_scheduler", "warmup"))]


@dataclass(frozen=True)
class Plan:
    """One model on one task, with all its flags."""

    spec: ModelSpec
    task: Task
    flags: Flags

    @property
    def pretrained(self) -> bool:
        return self.spec.kind == "pretrained"

    def takes(self, flag: str) -> bool:
        if self.spec.kind != "custom":
            return self.spec.kind == "sklearn" and flag == "stem"
        return flag in ARCHITECTURES[self.spec.source].config_class.takes_flags

    def has(self, flag: str) -> bool:
        return self.flags.get(flag) not in (None, False, "none")


NEEDS: list[tuple[Collection[str], str, Callable[[Plan], bool]]] = [
    (
        ["lora", "frozen_layers", "keep_emoji", "neftune_noise_alpha", "lstm_head", "tagger_dataset"],
        "a pretrained encoder",
        lambda plan: plan.pretrained,
    ),
    (
        [*_FOR_TRAINER, "model_settings", "joined_share", "mention_share"],
        "a neural model",
        lambda plan: plan.spec.kind != "sklearn",
    ),
    (
        ["backward_share", "int8_forward"],
        "a pretrained encoder on a CPU",
        lambda plan: plan.pretrained and plan.has("use_cpu"),
    ),
    (["trials"], "a neural model", lambda plan: plan.spec.kind != "sklearn"),
    (["model_settings"], "a model from the papers, or --lstm_head", lambda p: not p.pretrained or p.has("lstm_head")),
    (["stem", "vectors"], "a model with its own vocabulary, not its teacher's", lambda plan: not plan.has("teacher")),
    (["stem"], "a word-level model", lambda plan: plan.takes("stem")),
    (["vectors"], "a model with word vectors", lambda plan: plan.takes("vectors")),
    (["elmo_weights"], "--model elmo", lambda plan: plan.takes("elmo_weights")),
    (["lstm_head", "spanless_share"], "a tagger", lambda plan: plan.task.per_token),
    (
        ["class_weighting", "joined_share", "mention_share", "tagger_dataset"],
        "a classifier",
        lambda plan: not plan.task.per_token,
    ),
    (["mention_share"], "no --augment identity", lambda plan: "identity" not in (plan.flags.get("augment") or "")),
    (["tagger_model"], "--tagger_dataset", lambda plan: plan.has("tagger_dataset")),
    (["lora_rank"], "--lora", lambda plan: plan.pretrained and plan.has("lora")),
    (["cycles"], "--cyclical", lambda plan: plan.has("cyclical")),
    (["cycle_gamma"], "--cyclical exp_range", lambda plan: plan.flags.get("cyclical") == "exp_range"),
    (_SCHEDULE, "--cyclical none", lambda plan: not plan.has("cyclical")),
    (
        ["optim_target_modules"],
        "a GaLore or APOLLO --optim",
        lambda plan: plan.flags.get("optim", "").startswith(("galore", "apollo")),
    ),
    (
        ["gradient_checkpointing_kwargs", "activation_checkpointing_kwargs"],
        "--gradient_checkpointing",
        lambda plan: plan.has("gradient_checkpointing") or plan.has("activation_checkpointing"),
    ),
    (["augment_share"], "--augment", lambda plan: plan.has("augment")),
    (
        ["augment_minority_only"],
        f"--augment with one of {', '.join(WORD_METHODS)}",
        lambda plan: any(method in (plan.flags.get("augment") or "") for method in WORD_METHODS),
    ),
    (["dataset_config"], "--dataset", lambda plan: plan.has("dataset")),
    (["early_stopping_patience"], "validation during training", lambda plan: plan.flags.get("eval_strategy") != "no"),
    (
        ["dataloader_drop_last"],
        "--train_sampling_strategy random: batches grouped by length are always full",
        lambda plan: plan.flags.get("train_sampling_strategy", "group_by_length") != "group_by_length",
    ),
]


def changed(given: Flags) -> list[str]:
    return [name for name, value in given.items() if value != DEFAULTS.get(name)]


def refuse_unsupported(given: Flags) -> None:
    for reason, names in UNSUPPORTED.items():
        for name in set(names.split()).intersection(changed(given)):
            raise UserError(f"Leave out --{name}: {reason}.")
    for variable, name in UNSUPPORTED_LAUNCHES.items():
        if os.environ.get(variable, "").lower() == "true":
            raise UserError(f"Launch without {name}: each process holds the whole model.")


def idle_flags(given: Flags, plan: Plan) -> dict[str, str]:
    """The flags that would do nothing in this plan, with what each needs."""
    unmet = [(names, need) for names, need, is_met in reversed(NEEDS) if not is_met(plan)]
    return {name: need for names, need in unmet for name in changed(given) if name in names}


def refuse_idle_sizes(given: Flags, corpus: Corpus, folds: int | None) -> None:
    """Folds draw their own validation posts, whatever the data has."""
    if folds and given.get("test_size") == 0 and "validation_size" in given:
        raise UserError("With --test_size 0 a fold validates on its own held-out posts. Leave out --validation_size.")
    for split in ("test",) if folds else ("test", "validation"):
        if f"{split}_size" in changed(given) and given[f"{split}_size"] and corpus.drawn_from.get(split) == []:
            raise UserError(
                f"--{split}_size would do nothing, since the data has its own {split} posts. Leave it out or, if they "
                "come from a split column, pass --split_column none."
            )


def refuse_idle(given: Flags, plans: dict[str, Plan]) -> None:
    """In a list of models a flag goes to those that take it, so it is enough that one does."""
    first, *others = (idle_flags(given, plan) for plan in plans.values())
    for name in set(first).intersection(*others):
        raise UserError(
            f"--{name} needs {first[name]}, and would do nothing for {', '.join(plans)} here. Leave it out."
        )
