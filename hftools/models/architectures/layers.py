"""Recurrent, pooling and dense layers whose results do not depend on padding."""

from itertools import pairwise

import torch
from torch import Tensor, nn

INPUT_GATE_BIAS, FORGET_GATE_BIAS = -2, 4


def reverse_rows(states: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row's real tokens, and leave its padding on the right."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    order = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    starts = torch.arange(mask.shape[0], device=mask.device)[:, None] * mask.shape[1]
    return states.flatten(0, 1).index_select(0, (starts + order).flatten()).view_as(states)


def max_over_time(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask.unsqueeze(-1), -torch.inf).max(1).values


def dense_layers(sizes: list[int], dropout: float) -> nn.Sequential:
    """ReLU layers from `sizes[0]` to `sizes[-1]` features, with dropout before, between and after them."""
    layers: list[nn.Module] = [nn.Dropout(dropout)]
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


class PaddedLstm(nn.Module):
    """An LSTM in one or both directions. Packed sequences would miss the CPU's fast kernel, and do not export."""

    def __init__(self, input_size: int, hidden_size: int, bidirectional: bool = True) -> None:
        super().__init__()
        self.ahead = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.back = nn.LSTM(input_size, hidden_size, batch_first=True) if bidirectional else None
        self.output_size = hidden_size * (2 if bidirectional else 1)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        ahead = self.ahead(inputs)[0]
        if self.back is None:
            return ahead
        back = self.back(reverse_rows(inputs, mask))[0]
        return torch.cat([ahead, reverse_rows(back, mask)], -1)

    @torch.no_grad()
    def start_with_long_memory(self) -> None:
        """A new LSTM forgets half of its state at each word, and a small file is too short to teach it otherwise."""
        for lstm in filter(None, (self.ahead, self.back)):
            input_gate, forget_gate, *_ = lstm.get_parameter("bias_hh_l0").chunk(4)
            input_gate += INPUT_GATE_BIAS
            forget_gate += FORGET_GATE_BIAS

    def last_states(self, states: Tensor, mask: Tensor) -> Tensor:
        """Each direction's state once it has read the whole post."""
        size = self.ahead.hidden_size
        last = (mask.sum(1) - 1).view(-1, 1, 1).expand(-1, 1, size)
        ahead = states[..., :size].gather(1, last)[:, 0]
        return ahead if self.back is None else torch.cat([ahead, states[:, 0, size:]], -1)
