"""Open a checkpoint from the Hub or a folder: safetensors only, and remote code only on request."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.registry import register_models


@contextmanager
def explain_failure(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise UserError(
                f"{source} needs its own code to run. If you trust it, pass --trust_remote_code."
            ) from error
        reason = str(error).partition("\n")[0]
        if Path(source).exists():
            raise UserError(f"Cannot open {source} as a model with safetensors weights: {reason}") from error
        raise UserError(
            f"Cannot open {source}: there is no such folder, and as a Hub id it gives: {reason}\n"
            "Check the spelling. Exports and scikit-learn models open only from a folder, which `hf download` makes."
        ) from error


def open_config(source: str, trust_remote_code: bool) -> PreTrainedConfig:
    register_models()
    with explain_failure(source):
        return AutoConfig.from_pretrained(source, trust_remote_code=trust_remote_code)


def open_checkpoint(
    source: str, task: Task, trust_remote_code: bool, **settings: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """The model in fp32, and its tokenizer with a `model_max_length` that the model can take."""
    auto_model = AutoModelForTokenClassification if task is Task.TAGGING else AutoModelForSequenceClassification
    with explain_failure(source):
        model = auto_model.from_pretrained(
            source, dtype=torch.float32, use_safetensors=True, trust_remote_code=trust_remote_code, **settings
        )
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=trust_remote_code)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError(f"Expected a tokenizer.json in {source}, but its tokenizer is written in Python.")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise UserError(f"{source} has no tokenizer files. Save the tokenizer beside the model with save_pretrained.")
    if tokenizer.model_max_length > 1e9:
        # The tokenizer states no limit. RoBERTa spends two of its positions on padding.
        tokenizer.model_max_length = getattr(model.config, "max_position_embeddings", 514) - 2
    return model, tokenizer


def task_of(config: PreTrainedConfig) -> Task:
    """The task that a checkpoint's head was trained for, read as the stock pipelines read it."""
    architecture = "".join(config.architectures or [])
    if "TokenClassification" in architecture:
        return Task.TAGGING
    if "SequenceClassification" not in architecture:
        raise UserError(
            f"Expected a classifier or a tagger, but {config.name_or_path} is a {architecture or config.model_type} "
            "with no such head. Fine-tune it first with `hftools train`."
        )
    independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
    return Task.MULTI_LABEL if independent else Task.SINGLE_LABEL
