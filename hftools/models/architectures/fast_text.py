"""fastText: the mean of word and word-pair vectors into a linear classifier."""

import torch
from torch import Tensor, nn

from .base import CustomModel
from .embedding import EmbeddingConfig, WordRows, WordVectors

_HASH_PRIME = 1_000_003


class FastTextConfig(EmbeddingConfig):
    """Pairs of neighbouring words are hashed into `num_buckets` rows."""

    model_type = "hftools-fasttext"

    embedding_size: int = 16
    num_buckets: int = 50_000
    max_position_embeddings: int = 2048


class FastTextForSequenceClassification(CustomModel):
    config_class = FastTextConfig

    def __init__(self, config: FastTextConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.embeddings = WordVectors(config)
        self.pairs = nn.Embedding(config.num_buckets, config.embedding_size)
        self.classifier = nn.Linear(config.embedding_size, config.num_labels)
        self.post_init()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        rows = self.rows(input_ids)
        previous = torch.cat([rows[:, :1], rows[:, :-1]], 1)
        vectors = self.embeddings(rows) + self.pairs((previous * _HASH_PRIME + rows) % self.config.num_buckets)
        return self.classifier((vectors * mask.unsqueeze(-1)).sum(1) / (2 * mask.sum(1, keepdim=True)))
