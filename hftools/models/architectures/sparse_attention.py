"""Self-attention over GloVe in which a word sees its neighbours and every `rate`-th word beyond them."""

import torch
from torch import Tensor, nn

from .attention import AttentionConfig, Encoder
from .base import CustomModel
from .embedding import WordRows, WordVectors
from .layers import dense_layers, max_over_time


class SparseAttentionConfig(AttentionConfig):
    model_type = "hftools-sparse-attention"

    pretrained_vectors: bool = True
    rate: int = 3
    num_blocks: int = 1
    hidden_size: int = 64
    feedforward_size: int = 128
    dense_size: int = 64
    dropout: float = 0.2


def sparse_pattern(mask: Tensor, rate: int) -> Tensor:
    """For each row, whether token i sees token j: their distance is at most `rate`, or a multiple of it."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    distance = (positions.unsqueeze(1) - positions).abs()
    in_reach = (distance <= rate) | (distance % rate == 0)
    # Padding sees itself, because a softmax over nothing is NaN.
    return (in_reach & mask.unsqueeze(1)) | (distance == 0)


class SparseAttentionForSequenceClassification(CustomModel):
    config_class = SparseAttentionConfig

    def __init__(self, config: SparseAttentionConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.embeddings = WordVectors(config)
        self.blocks = Encoder(config)
        self.dense = dense_layers([config.hidden_size, config.dense_size], config.dropout)
        self.classifier = nn.Linear(config.dense_size, config.num_labels)
        self.post_init()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        states = self.blocks(self.embeddings(self.rows(input_ids)), sparse_pattern(mask, self.config.rate))
        return self.classifier(self.dense(max_over_time(states, mask)))
