"""A small Transformer encoder over word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .embedding import EmbeddingConfig


class AttentionConfig(EmbeddingConfig):
    hidden_size: int = 128
    feedforward_size: int = 256
    num_blocks: int = 6
    num_heads: int = 4
    post_norm: bool = False
    dropout: float = 0.1


def sinusoids(positions: Tensor, size: int) -> Tensor:
    """The position signal of Vaswani et al.: a sine and a cosine at each of `size / 2` wavelengths."""
    features = torch.arange(size, device=positions.device)
    angles = positions.unsqueeze(1) * 10_000 ** (-(features - features % 2) / size)
    return torch.where(features % 2 == 0, angles.sin(), angles.cos())


class Block(nn.Module):
    """Self-attention, then a feed-forward layer, each with a residual connection."""

    def __init__(self, config: AttentionConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.num_heads, self.head_size = config.num_heads, size // config.num_heads
        self.post_norm = config.post_norm
        self.query_key_value = nn.Linear(size, 3 * size)
        self.merge = nn.Linear(size, size)
        self.feedforward = nn.Sequential(
            nn.Linear(size, config.feedforward_size), nn.ReLU(), nn.Linear(config.feedforward_size, size)
        )
        self.attention_norm = nn.LayerNorm(size)
        self.feedforward_norm = nn.LayerNorm(size)

    def attend(self, states: Tensor, visible: Tensor) -> Tensor:
        heads = self.query_key_value(states).view(states.shape[0], -1, 3 * self.num_heads, self.head_size)
        query, key, value = heads.transpose(1, 2).split(self.num_heads, 1)
        attended = functional.scaled_dot_product_attention(query, key, value, visible.unsqueeze(1))
        return self.merge(attended.transpose(1, 2).flatten(2))

    def forward(self, states: Tensor, visible: Tensor) -> Tensor:
        if self.post_norm:
            states = self.attention_norm(states + self.attend(states, visible))
            return self.feedforward_norm(states + self.feedforward(states))
        states = states + self.attend(self.attention_norm(states), visible)
        return states + self.feedforward(self.feedforward_norm(states))


class Encoder(nn.Module):
    """Word vectors to states. `visible[row, i, j]` says whether token i may attend to token j."""

    def __init__(self, config: AttentionConfig) -> None:
        super().__init__()
        self.size = config.hidden_size
        # Normalised, so that fresh vectors and GloVe's weigh the same against the position signal.
        self.project = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(config.embedding_size, self.size, bias=False), nn.LayerNorm(self.size)
        )
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.num_blocks))
        self.norm = nn.LayerNorm(self.size)

    def forward(self, vectors: Tensor, visible: Tensor) -> Tensor:
        states = self.project(vectors)
        if self.blocks:
            positions = torch.arange(vectors.shape[1], device=vectors.device)
            states = states + sinusoids(positions, self.size).to(states.dtype)
        for block in self.blocks:
            states = block(states, visible)
        return self.norm(states)
