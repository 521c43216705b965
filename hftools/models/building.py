"""From a model's name and the training data to a model and its tokenizer, ready to train."""

from pathlib import Path

from tokenizers import Tokenizer
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.architectures.elmo import ElmoConfig, ElmoForSequenceClassification
from hftools.models.architectures.embedding import EmbeddingConfig
from hftools.models.architectures.lstm_head import LstmHeadConfig, LstmHeadForTokenClassification
from hftools.models.arguments import ModelArguments
from hftools.models.batching import adapt_to_batches
from hftools.models.elmo_weights import UNTRAINED_OPTIONS, read_elmo
from hftools.models.heads import inherit_head
from hftools.models.names import find_model
from hftools.models.pretrained import label_settings, load_pretrained
from hftools.models.registry import ARCHITECTURES, register_models
from hftools.models.reopening import check_tokenizer_reopens
from hftools.models.settings import apply_settings
from hftools.models.word_tables import build_word_model
from hftools.tokenization.normalizer import Cleaning
from hftools.tokenization.words import BYTE_MARKERS, WORD_MARKERS, byte_tokenizer

_INPUT_NAMES = ["input_ids", "attention_mask"]

Built = tuple[PreTrainedModel, PreTrainedTokenizerFast]


def build_model(arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus) -> Built:
    """Build the pretrained or custom model that the arguments name. Vocabularies come from the training split."""
    register_models()
    spec = find_model(arguments.model, corpus.task)
    if spec.kind == "sklearn":
        raise UserError(f"Expected a neural model, but {arguments.model} is a scikit-learn one. Try tfidf-lr.")
    if spec.kind == "pretrained":
        return _build_pretrained(spec.source, arguments, cleaning, corpus)

    architecture = ARCHITECTURES[spec.source]
    config = architecture.config_class(**spec.settings, **label_settings(corpus))
    apply_settings(config, arguments.model_settings)
    if isinstance(config, ElmoConfig):
        _refuse(arguments, "vectors", "lstm_head")
        return _build_elmo(config, arguments, corpus), _wrap(byte_tokenizer(cleaning), BYTE_MARKERS, config)
    _refuse(arguments, "elmo_weights", "lstm_head")
    if not isinstance(config, EmbeddingConfig):
        _refuse(arguments, "vectors")
    model, tokenizer = build_word_model(config, arguments.vectors, cleaning, corpus)
    return model, _wrap(tokenizer, WORD_MARKERS, config)


def _refuse(arguments: ModelArguments, *flags: str) -> None:
    for flag in flags:
        if getattr(arguments, flag):
            raise UserError(f"--{flag} does not apply to {arguments.model} on this task. Leave it out.")


def _wrap(tokenizer: Tokenizer, markers: dict[str, str], config: PreTrainedConfig) -> PreTrainedTokenizerFast:
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=config.max_position_embeddings,
        model_input_names=_INPUT_NAMES,
        **markers,
    )


def _build_pretrained(source: str, arguments: ModelArguments, cleaning: Cleaning, corpus: Corpus) -> Built:
    _refuse(arguments, "vectors", "elmo_weights")
    if corpus.task != Task.TAGGING:
        _refuse(arguments, "lstm_head")
    if not arguments.lstm_head:
        _refuse(arguments, "model_settings")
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


def _build_elmo(config: ElmoConfig, arguments: ModelArguments, corpus: Corpus) -> ElmoForSequenceClassification:
    if arguments.elmo_weights:
        config.options, weights = read_elmo(Path(arguments.elmo_weights))
        model = ElmoForSequenceClassification(config)
        model.bilm.load_state_dict(weights)
        return model
    if not corpus.is_sample:
        raise UserError("elmo needs pretrained weights. Pass --elmo_weights a folder with AllenNLP's two ELMo files.")
    say("No --elmo_weights: on the bundled sample only, a small untrained language model stands in for ELMo.")
    config.options = UNTRAINED_OPTIONS
    model = ElmoForSequenceClassification(config)
    model.bilm.words.characters.weight.normal_(std=10)  # Untrained layers shrink the differences between words.
    return model
