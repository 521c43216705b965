"""The LSTM classifiers: in one direction or two, on GloVe or on vectors of their own."""

from typing import Literal

from torch import Tensor, nn

from .base import CustomModel
from .embedding import EmbeddingConfig, WordRows, WordVectors
from .layers import PaddedLstm, dense_layers, max_over_time


class LstmConfig(EmbeddingConfig):
    """With `dense_size=0` the classifier reads the pooled states directly."""

    model_type = "hftools-lstm"
    may_be_zero = ("dense_size",)

    hidden_size: int = 100
    bidirectional: bool = False
    pooling: Literal["last", "max"] = "last"
    dense_size: int = 0
    dropout: float = 0.2


class LstmForSequenceClassification(CustomModel):
    config_class = LstmConfig

    def __init__(self, config: LstmConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.embeddings = WordVectors(config)
        self.lstm = PaddedLstm(config.embedding_size, config.hidden_size, config.bidirectional)
        sizes = [size for size in (self.lstm.output_size, config.dense_size) if size]
        self.dense = dense_layers(sizes, config.dropout)
        self.classifier = nn.Linear(sizes[-1], config.num_labels)
        self.post_init()
        if config.pooling == "last":
            self.lstm.start_with_long_memory()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        states = self.lstm(self.embeddings(self.rows(input_ids)), mask)
        pool = max_over_time if self.config.pooling == "max" else self.lstm.last_states
        return self.classifier(self.dense(pool(states, mask)))
