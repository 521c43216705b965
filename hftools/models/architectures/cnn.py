"""A convolution over word vectors, pooled over time."""

from torch import Tensor, nn

from .base import CustomModel
from .embedding import EmbeddingConfig, WordRows, WordVectors
from .layers import dense_layers, max_over_time


class CnnConfig(EmbeddingConfig):
    model_type = "hftools-cnn"

    max_vocabulary: int = 20_000
    embedding_size: int = 50
    num_filters: int = 250
    filter_width: int = 3
    dense_size: int = 250
    dropout: float = 0.2


class CnnForSequenceClassification(CustomModel):
    config_class = CnnConfig

    def __init__(self, config: CnnConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.embeddings = WordVectors(config)
        width = config.filter_width
        self.convolution = nn.Conv1d(config.embedding_size, config.num_filters, width, padding=width // 2)
        self.dense = dense_layers([config.num_filters, config.dense_size], config.dropout)
        self.classifier = nn.Linear(config.dense_size, config.num_labels)
        self.post_init()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        # Zeroed, so that a batch's padding looks to the filters like the edge of the post.
        vectors = self.embeddings(self.rows(input_ids)) * mask.unsqueeze(-1)
        features = self.convolution(vectors.transpose(1, 2)).transpose(1, 2)[:, : mask.shape[1]]
        return self.classifier(self.dense(max_over_time(features, mask).relu()))
