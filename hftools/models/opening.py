"""Open a checkpoint from the Hub or a folder: only tensors are unpickled, and remote code runs only on request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    AutoTokenizer,
    BertConfig,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.names import ENSEMBLE_FILE
from hftools.models.registry import register_models

DEFAULT_POSITIONS = 514


@contextmanager
def explain_failure(source: str) -> Iterator[None]:
    try:
        yield
    except UnpicklingError as error:
        raise UserError(
            f"Expected only tensors in the .bin weights of {source}, but they are damaged or hold objects that could "
            "run code. Ask its author for safetensors weights."
        ) from error
    except (OSError, EOFError, ImportError, RuntimeError, ValueError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise UserError(
                f"{source} needs its own code to run. If you trust it, pass --trust_remote_code."
            ) from error
        reason = str(error).strip().partition("\n")[0]
        if Path(source).exists() or not isinstance(error, OSError | ValueError):
            raise UserError(f"Cannot open {source} as a model: {reason}") from error
        raise UserError(
            f"Cannot open {source}: there is no such folder, and as a Hub id it gives: {reason}\nCheck the spelling."
        ) from error


def open_config(source: str, trust_remote_code: bool) -> PreTrainedConfig:
    if Path(source, ENSEMBLE_FILE).is_file() and not Path(source, "config.json").exists():
        raise UserError(f"Expected one checkpoint, but {source} is a folder of runs. Pass one of them, or distill it.")
    register_models()
    with explain_failure(source):
        try:
            return AutoConfig.from_pretrained(source, trust_remote_code=trust_remote_code)
        except ValueError:
            # Many BERTs of one language are older than `model_type`, and name only their class.
            stored, _ = PreTrainedConfig.get_config_dict(source)
            if "model_type" in stored or not str(*(stored.get("architectures") or [])[:1]).startswith("Bert"):
                raise
            return BertConfig.from_dict(stored, name_or_path=source)


def open_tokenizer(source: str, config: PreTrainedConfig, trust_remote_code: bool) -> Any:
    with explain_failure(source):
        return AutoTokenizer.from_pretrained(source, config=config, trust_remote_code=trust_remote_code)


def auto_class(task: Task) -> Any:
    return AutoModelForTokenClassification if task.per_token else AutoModelForSequenceClassification


def open_model(source: str, task: Task, trust_remote_code: bool, **label_settings: Any) -> PreTrainedModel:
    """In fp32, from safetensors if there are any, else from `.bin` weights."""
    # Otherwise transformers asks a bot on the Hub to convert `.bin` weights, which opens a pull request there.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    config = open_config(source, trust_remote_code)
    config.update(label_settings)
    with explain_failure(source):
        return auto_class(task).from_pretrained(
            source,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            trust_remote_code=trust_remote_code,
            ignore_mismatched_sizes=bool(label_settings),
        )


def open_checkpoint(
    source: str, task: Task, trust_remote_code: bool, **label_settings: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    """The model, and its tokenizer with a `model_max_length` that the model can take."""
    model = open_model(source, task, trust_remote_code, **label_settings)
    tokenizer = open_tokenizer(source, model.config, trust_remote_code)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError(
            f"Expected a tokenizer that the tokenizers library can run, but {source} has a {type(tokenizer).__name__}, "
            "which is written in Python and can hold neither cleaning nor offsets. Choose another model."
        )
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise UserError(f"{source} has no tokenizer files. Save the tokenizer beside the model with save_pretrained.")
    if tokenizer.model_max_length > 1e9:
        # The tokenizer states no limit. RoBERTa spends two of its positions on padding, and XLNet says -1 for "any".
        positions = getattr(model.config, "max_position_embeddings", None) or -1
        tokenizer.model_max_length = (positions if positions > 0 else DEFAULT_POSITIONS) - 2
    return model, tokenizer


def task_of(config: PreTrainedConfig, architecture: str | None = None) -> Task:
    """The task that a checkpoint's head was trained for, read as the stock pipelines read it."""
    architecture = architecture or "".join(config.architectures or [])
    if "TokenClassification" in architecture:
        return Task.TAGGING
    if "SequenceClassification" not in architecture:
        raise UserError(
            f"Expected a classifier or a tagger, but {config.name_or_path} is a {architecture or config.model_type} "
            "with no such head. Fine-tune it first with `hftools train`."
        )
    if config.problem_type == "regression":
        raise UserError(
            f"Expected a classifier, but {config.name_or_path} has a regression head, whose outputs are not "
            "probabilities. Fine-tune it into one with `hftools train`."
        )
    independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
    return Task.MULTI_LABEL if independent else Task.SINGLE_LABEL
