"""Any encoder from the Hub or a folder, with a head for the task."""

from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hftools.data.corpus import Corpus
from hftools.errors import UserError
from hftools.models.architectures.base import CustomModel
from hftools.models.names import ModelSpec
from hftools.models.opening import open_checkpoint, open_config
from hftools.tokenization.emoji import add_emoji
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.subwords import with_cleaning

# Attention's memory grows with the square of the length, so longer posts go in windows whatever the encoder allows.
MAX_INPUT_LENGTH = 512


def label_settings(corpus: Corpus) -> dict[str, Any]:
    """What a config must say for the stock pipelines to name and normalise the outputs rightly."""
    names = corpus.task.output_names(corpus.labels)
    return {
        "id2label": dict(enumerate(names)),
        "label2id": {name: index for index, name in enumerate(names)},
        "problem_type": corpus.task.problem_type,
    }


def input_limit(spec: ModelSpec, trust_remote_code: bool) -> int:
    """About the most tokens that the model reads at once."""
    config = open_config(spec.source, trust_remote_code) if spec.kind == "pretrained" else None
    positions = getattr(config, "max_position_embeddings", None) or -1
    return min(positions, MAX_INPUT_LENGTH) if positions > 0 else MAX_INPUT_LENGTH


def load_pretrained(
    source: str, cleaning: Cleaning, corpus: Corpus, trust_remote_code: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    model, tokenizer = open_checkpoint(source, corpus.task, trust_remote_code, **label_settings(corpus))
    if isinstance(model, CustomModel):
        raise UserError(f"{source} is built around its own training data, so it cannot start a new run. Pass its name.")
    # An earlier run's thresholds were fitted to weights that are about to change.
    vars(model.config).pop("decision_thresholds", None)
    tokenizer = with_cleaning(tokenizer, cleaning)
    tokenizer.model_max_length = min(tokenizer.model_max_length, MAX_INPUT_LENGTH)
    if cleaning.keep_emoji:
        add_emoji(tokenizer, model)
    return model, tokenizer
