"""ATLANTIS: Transformer blocks, a BiLSTM and dense layers that tag each word."""

from torch import Tensor, nn
from transformers.modeling_outputs import TokenClassifierOutput

from .attention import AttentionConfig, Encoder
from .base import CustomModel
from .embedding import WordRows, WordVectors
from .layers import PaddedLstm, dense_layers


class AtlantisConfig(AttentionConfig):
    """With `num_blocks=0` this is the BiLSTM alone, and with `lstm_size=0` the Transformer alone."""

    model_type = "hftools-atlantis"
    may_be_zero = ("num_blocks", "lstm_size")

    lstm_size: int = 64
    dense_size: int = 64


class AtlantisHead(nn.Module):
    """The BiLSTM and the dense layer that follow the encoder."""

    def __init__(self, input_size: int, lstm_size: int, dense_size: int, dropout: float) -> None:
        super().__init__()
        self.lstm = PaddedLstm(input_size, lstm_size) if lstm_size else None
        self.dense = dense_layers([self.lstm.output_size if self.lstm else input_size, dense_size], dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.dense(self.lstm(states, mask) if self.lstm else states)


class AtlantisForTokenClassification(CustomModel):
    config_class = AtlantisConfig
    output_class = TokenClassifierOutput

    def __init__(self, config: AtlantisConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.embeddings = WordVectors(config)
        self.blocks = Encoder(config)
        self.head = AtlantisHead(config.hidden_size, config.lstm_size, config.dense_size, config.dropout)
        self.classifier = nn.Linear(config.dense_size, config.num_labels)
        self.post_init()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        states = self.blocks(self.embeddings(self.rows(input_ids)), mask.unsqueeze(1))
        return self.classifier(self.head(states, mask))
