"""Any encoder from the Hub or a folder, with a head for the task."""

from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.data.spans import tag_names
from hftools.errors import UserError
from hftools.models.architectures.base import CustomModel
from hftools.models.opening import open_checkpoint
from hftools.tokenization.emoji import add_emoji
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.subwords import with_cleaning

# Attention's memory grows with the square of the length, so longer posts go in windows whatever the encoder allows.
LONGEST_INPUT = 512


def label_settings(corpus: Corpus) -> dict[str, Any]:
    """What a config must say for the stock pipelines to name and normalise the outputs rightly."""
    names = tag_names(corpus.labels) if corpus.task is Task.TAGGING else corpus.labels
    return {
        "id2label": dict(enumerate(names)),
        "label2id": {name: index for index, name in enumerate(names)},
        "problem_type": None if corpus.task is Task.TAGGING else f"{corpus.task}_classification",
    }


def load_pretrained(
    source: str, cleaning: Cleaning, corpus: Corpus, trust_remote_code: bool
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    model, tokenizer = open_checkpoint(
        source, corpus.task, trust_remote_code, ignore_mismatched_sizes=True, **label_settings(corpus)
    )
    if isinstance(model, CustomModel):
        raise UserError(f"{source} is built around its own training data, so it cannot start a new run. Pass its name.")
    # An earlier run's thresholds were fitted to weights that are about to change.
    vars(model.config).pop("decision_thresholds", None)
    tokenizer = with_cleaning(tokenizer, cleaning)
    tokenizer.model_max_length = min(tokenizer.model_max_length, LONGEST_INPUT)
    if cleaning.keep_emoji:
        add_emoji(tokenizer, model)
    return model, tokenizer
