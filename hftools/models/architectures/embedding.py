"""The table of word vectors, and the settings of every model that reads whole words."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

UNKNOWN_ID = 1


class WordConfig(PreTrainedConfig):
    """`vocab_size` and `num_stems` (0 without stemming) are counted from the training data."""

    takes_flags: ClassVar[tuple[str, ...]] = ("stem",)

    vocab_size: int = 50_000
    num_stems: int = 0
    max_vocabulary: int = 50_000
    min_count: int = 2
    max_position_embeddings: int = 512
    word_dropout: float = 0.0

    @property
    def num_rows(self) -> int:
        return self.num_stems or self.vocab_size


class EmbeddingConfig(WordConfig):
    """A model with `pretrained_vectors` cannot do without them, and keeps them as they are unless `tune_vectors`."""

    takes_flags: ClassVar = ("stem", "vectors")

    embedding_size: int = 100
    pretrained_vectors: bool = False
    tune_vectors: bool = False

    @property
    def frozen_vectors(self) -> bool:
        return self.pretrained_vectors and not self.tune_vectors


class WordRows(nn.Module):
    """Token ids to table rows. Words with one stem share a row, and training hides some words as unknown."""

    row_of_word: Tensor | None

    def __init__(self, config: WordConfig) -> None:
        super().__init__()
        self.word_dropout = config.word_dropout
        stems = torch.zeros(config.vocab_size, dtype=torch.long) if config.num_stems else None
        self.register_buffer("row_of_word", stems)

    def forward(self, input_ids: Tensor) -> Tensor:
        rows = input_ids if self.row_of_word is None else self.row_of_word[input_ids]
        if self.training and self.word_dropout:
            rows = rows.masked_fill(torch.rand(rows.shape, device=rows.device) < self.word_dropout, UNKNOWN_ID)
        return rows


class WordVectors(nn.Embedding):
    """A vector for each row."""

    def __init__(self, config: EmbeddingConfig) -> None:
        super().__init__(config.num_rows, config.embedding_size)
        self.frozen = config.frozen_vectors
