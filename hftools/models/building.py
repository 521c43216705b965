"""From a model's name and the training data to a model and its tokenizer, ready to train."""

from collections.abc import Callable

import numpy as np
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from hftools.data.corpus import Corpus
from hftools.errors import UserError
from hftools.models.architectures.lstm_head import LstmHeadConfig, LstmHeadForTokenClassification
from hftools.models.arguments import ModelArguments
from hftools.models.batching import adapt_to_batches
from hftools.models.elmo_weights import build_elmo
from hftools.models.fast_encoder import find_encoder
from hftools.models.freezing import add_lora, count_frozen, freeze_lower_layers
from hftools.models.heads import inherit_head
from hftools.models.names import ModelSpec, find_model
from hftools.models.opening import open_config
from hftools.models.pretrained import label_settings, load_pretrained
from hftools.models.registry import ARCHITECTURES, register_models
from hftools.models.reopening import check_tokenizer_reopens
from hftools.models.settings import apply_settings
from hftools.models.word_tables import build_word_model, default_vectors
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.vectors import find_vectors

_INPUT_NAMES = ["input_ids", "attention_mask"]
# By `model_type`, for an architecture that does not read whole words.
BUILDERS: dict[str, Callable] = {"hftools-elmo": build_elmo}
MIN_WINDOW, POSTS_FOR_WINDOW = 64, 4000

Built = tuple[PreTrainedModel, PreTrainedTokenizerFast]


def build_model(arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus) -> Built:
    """The model that the arguments name, frozen and adapted as they ask. Vocabularies come from the training split."""
    register_models()
    spec = find_model(arguments.model, corpus.task)
    if spec.kind == "sklearn":
        raise UserError(f"Expected a neural model, but {arguments.model} is a scikit-learn one. Try tfidf-lr.")
    model, tokenizer = (_build_pretrained if spec.kind == "pretrained" else _build_custom)(
        spec, arguments, cleaning, corpus
    )
    set_long_post_window(model.config, tokenizer, corpus)
    if (encoder := find_encoder(model)) is not None:
        freeze_lower_layers(encoder, arguments.frozen_layers)
        model = add_lora(model, encoder, arguments.lora_rank) if arguments.lora else model
    return model, tokenizer


def check_buildable(spec: ModelSpec, arguments: ModelArguments, corpus: Corpus, reads_vectors: bool) -> None:
    """Those of `build_model`'s refusals that need no weights."""
    if spec.kind == "pretrained":
        if depth := getattr(open_config(spec.source, arguments.trust_remote_code), "num_hidden_layers", None):
            count_frozen(arguments.frozen_layers, depth)
        return
    config = _custom_config(spec, arguments, corpus)
    if reads_vectors and arguments.vectors:
        find_vectors(arguments.vectors)
    elif reads_vectors and getattr(config, "pretrained_vectors", False) and not corpus.is_sample:
        default_vectors(corpus)


def set_long_post_window(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerFast, corpus: Corpus) -> None:
    """A classifier reads a post that does not fit in windows about as long as its training posts."""
    if not corpus.task.per_token:
        texts = corpus.train_posts["text"][:: -(-len(corpus.train_posts) // POSTS_FOR_WINDOW)]
        length = np.percentile(list(map(len, tokenizer.backend_tokenizer.encode_batch_fast(texts))), 95)
        config.long_post_window = max(MIN_WINDOW, min(int(length), tokenizer.model_max_length))


def _custom_config(spec: ModelSpec, arguments: ModelArguments, corpus: Corpus) -> PreTrainedConfig:
    config = ARCHITECTURES[spec.source].config_class(**spec.settings, **label_settings(corpus))
    apply_settings(config, arguments.model_settings)
    return config


def _build_custom(spec: ModelSpec, arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus) -> Built:
    config = _custom_config(spec, arguments, corpus)
    model, tokenizer, markers = BUILDERS.get(spec.source, build_word_model)(config, arguments, cleaning, corpus)
    return model, PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=config.max_position_embeddings,
        model_input_names=_INPUT_NAMES,
        **markers,
    )


def _build_pretrained(spec: ModelSpec, arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus) -> Built:
    source = spec.source
    model, tokenizer = load_pretrained(source, cleaning, corpus, arguments.trust_remote_code)
    if arguments.lstm_head:
        model = _add_lstm_head(model, arguments, corpus)
        tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = _INPUT_NAMES
    else:
        inherit_head(model, source, corpus.task, arguments.trust_remote_code)
    adapt_to_batches(model, tokenizer)
    check_tokenizer_reopens(tokenizer, model.config, arguments.trust_remote_code)
    return model, tokenizer


def _add_lstm_head(pretrained: PreTrainedModel, arguments: ModelArguments, corpus: Corpus) -> PreTrainedModel:
    if pretrained.is_remote_code():
        raise UserError(f"--lstm_head needs an encoder built into transformers, but {arguments.model} brings code.")
    config = LstmHeadConfig(encoder_config=pretrained.config, **label_settings(corpus))
    apply_settings(config, arguments.model_settings)
    model = LstmHeadForTokenClassification(config)
    model.encoder.load_state_dict(pretrained.base_model.state_dict())
    return model
