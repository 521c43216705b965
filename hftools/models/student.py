"""A small word model that reads with its teacher's tokenizer and starts from its teacher's embeddings."""

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hftools.data.corpus import Corpus
from hftools.errors import UserError
from hftools.models.architectures.embedding import EmbeddingConfig
from hftools.models.arguments import ModelArguments
from hftools.models.building import set_long_post_window
from hftools.models.names import ModelSpec
from hftools.models.pretrained import label_settings
from hftools.models.registry import ARCHITECTURES
from hftools.models.settings import apply_settings

# Few, since they set most of the LSTM's cost. Tuning them makes up for that.
EMBEDDING_SIZE = 64
EMBEDDING_SPREAD = 0.4


def build_student(
    spec: ModelSpec,
    arguments: ModelArguments,
    corpus: Corpus,
    teacher: PreTrainedModel,
    tokenizer: PreTrainedTokenizerFast,
) -> PreTrainedModel:
    architecture = ARCHITECTURES[spec.source]
    config = architecture.config_class(**spec.settings, **label_settings(corpus))
    if not isinstance(config, EmbeddingConfig):
        raise UserError(f"A student needs word vectors, and {arguments.model} has none. Try cnn, bilstm or minilm.")
    table = teacher.get_input_embeddings().weight.detach().cpu()
    config.vocab_size, config.embedding_size = len(table), min(EMBEDDING_SIZE, table.shape[1])
    config.max_position_embeddings = tokenizer.model_max_length
    config.pretrained_vectors, config.tune_vectors, config.word_dropout = True, True, 0.0
    apply_settings(config, arguments.model_settings)
    model = architecture(config)
    model.embeddings.weight.detach().copy_(principal_components(table, config.embedding_size))
    tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = ["input_ids", "attention_mask"]
    set_long_post_window(config, tokenizer, corpus)
    return model


def principal_components(table: torch.Tensor, count: int) -> torch.Tensor:
    """Each row along the table's main directions, all brought to one spread."""
    centred = table - table.mean(0)
    directions = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -count:]
    projected = centred @ directions
    return projected / projected.std(0).clamp(min=1e-6) * EMBEDDING_SPREAD
