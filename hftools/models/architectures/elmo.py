"""A BiLSTM classifier on a learned mix of a frozen ELMo's layers."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from .base import CustomModel
from .bilm import BiLm
from .layers import PaddedLstm, dense_layers


class ElmoConfig(PreTrainedConfig):
    """`options` holds AllenNLP's options.json. The window is counted in bytes."""

    model_type = "hftools-elmo"
    takes_flags = ("elmo_weights",)

    options: Any = None
    hidden_size: int = 1024
    dense_size: int = 512
    second_dense_size: int = 256
    dropout: float = 0.5
    max_position_embeddings: int = 2048


class LayerMix(nn.Module):
    """A softmax-weighted mean of the layers, times a learned scale."""

    def __init__(self, num_layers: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(num_layers))
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, layers: Tensor) -> Tensor:
        return self.scale * (layers * self.shares.softmax(0)).sum(-1)


class ElmoForSequenceClassification(CustomModel):
    config_class = ElmoConfig

    def __init__(self, config: ElmoConfig) -> None:
        super().__init__(config)
        self.bilm = BiLm(config.options)
        self.mix = LayerMix(self.bilm.num_layers)
        self.lstm = PaddedLstm(self.bilm.output_size, config.hidden_size)
        self.dense = dense_layers([self.lstm.output_size, config.dense_size, config.second_dense_size], config.dropout)
        self.classifier = nn.Linear(config.second_dense_size, config.num_labels)
        self.post_init()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        layers, mask = self.bilm(input_ids, mask)
        states = self.lstm(self.mix(layers), mask)
        return self.classifier(self.dense(self.lstm.last_states(states, mask)))
