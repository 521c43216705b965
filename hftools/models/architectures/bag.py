"""Word counts or TF-IDF into logistic regression or a dense network, with no batch-by-vocabulary matrix."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import CustomModel
from .embedding import WordConfig, WordRows
from .layers import dense_layers


class BagConfig(WordConfig):
    """With `hidden_size=0` this is logistic regression."""

    model_type = "hftools-bag"
    may_be_zero = ("hidden_size",)

    tfidf: bool = False
    hidden_size: int = 0
    dropout: float = 0.3
    max_position_embeddings: int = 2048


def count_rows(rows: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Sort each post's rows, and give each its count at its first place and 0 at the others."""
    rows = rows.masked_fill(~mask, -1).sort(1).values
    first = rows != torch.cat([rows[:, :1] - 1, rows[:, :-1]], 1)
    runs = first.long().cumsum(1) - 1
    counts = torch.zeros_like(rows).scatter_add(1, runs, (rows >= 0).long()).gather(1, runs)
    return rows.clamp(min=0), counts * first


class BagForSequenceClassification(CustomModel):
    config_class = BagConfig
    idf: Tensor

    def __init__(self, config: BagConfig) -> None:
        super().__init__(config)
        self.rows = WordRows(config)
        self.register_buffer("idf", torch.ones(config.num_rows) if config.tfidf else None)
        if config.hidden_size:
            self.embeddings = nn.Embedding(config.num_rows, config.hidden_size)
            self.dense = dense_layers([config.hidden_size, config.hidden_size], config.dropout)
        self.classifier = nn.Linear(config.hidden_size or config.num_rows, config.num_labels)
        self.post_init()

    def fit_counts(self, posts_with_row: Tensor, posts: int) -> None:
        if self.config.tfidf:
            # Markers occur in no post. They weigh nothing, as words outside the vocabulary do in scikit-learn.
            self.idf = (((1 + posts) / (1 + posts_with_row)).log() + 1) * (posts_with_row > 0)

    def weigh(self, input_ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each post as rows and their weights: counts, or (1 + log count) × IDF scaled to unit length."""
        rows, counts = count_rows(self.rows(input_ids), mask)
        weights = counts.to(self.classifier.weight.dtype)
        if self.config.tfidf:
            weights = functional.normalize((1 + weights.clamp(min=1).log()) * (counts > 0) * self.idf[rows], dim=1)
        return rows, weights

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        rows, weights = self.weigh(input_ids, mask)
        table = self.embeddings.weight if self.config.hidden_size else self.classifier.weight.T
        total = (functional.embedding(rows, table) * weights.unsqueeze(-1)).sum(1)
        return self.classifier(self.dense(total.relu())) if self.config.hidden_size else total + self.classifier.bias
