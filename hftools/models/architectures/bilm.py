"""ELMo's language model: a character CNN under projected, clipped LSTMs in both directions."""

from typing import Any

import torch
from torch import Tensor, nn

from .layers import reverse_rows

# Token ids are UTF-8 bytes, followed by ELMo's five markers.
SPACE = 32
BEGIN_SENTENCE, END_SENTENCE, BEGIN_WORD, END_WORD, PADDING = range(256, 261)


def spell_words(input_ids: Tensor, mask: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Regroup bytes, in which a space opens each word, as `width` character ids a word. Also returns the word mask."""
    batch, length = input_ids.shape
    is_marker = (input_ids == BEGIN_SENTENCE) | (input_ids == END_SENTENCE)
    opens_word = ((input_ids == SPACE) | is_marker) & mask
    is_letter = (input_ids != SPACE) & mask
    word_of_byte = (opens_word.long().cumsum(1) - 1).clamp(min=0)
    num_words = opens_word.sum(1, keepdim=True)
    words = torch.arange(num_words.max(), device=input_ids.device)  # type: ignore[call-overload]

    def total_by_word(values: Tensor) -> Tensor:
        return torch.zeros_like(input_ids).scatter_add(1, word_of_byte, values).index_select(1, words).unsqueeze(-1)

    positions = torch.arange(length, device=input_ids.device)
    starts = total_by_word((positions + (~is_marker).long()) * opens_word)
    sizes = total_by_word(is_letter.long()).clamp(max=width - 2)
    slots = torch.arange(width, device=input_ids.device)
    sources = (starts + slots - 1).clamp(min=0) % length
    letters = input_ids.gather(1, sources.view(batch, -1)).view(batch, -1, width)
    letters = letters.masked_fill(slots > sizes, PADDING).masked_fill(slots == sizes + 1, END_WORD)
    return letters.masked_fill(slots == 0, BEGIN_WORD), words < num_words


class Highway(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.transform = nn.Linear(size, size)
        self.carry = nn.Linear(size, size)

    def forward(self, inputs: Tensor) -> Tensor:
        gate = self.carry(inputs).sigmoid()
        return gate * self.transform(inputs).relu() + (1 - gate) * inputs


class CharacterCnn(nn.Module):
    """A vector for each word, from its spelling alone."""

    def __init__(self, options: dict[str, Any], output_size: int) -> None:
        super().__init__()
        size = options["embedding"]["dim"]
        num_filters = sum(count for _, count in options["filters"])
        self.characters = nn.Embedding(PADDING + 1, size)
        self.convolutions = nn.ModuleList(nn.Conv1d(size, count, width) for width, count in options["filters"])
        self.activation = {"relu": nn.ReLU, "tanh": nn.Tanh}[options["activation"]]()
        self.highways = nn.Sequential(*(Highway(num_filters) for _ in range(options["n_highway"])))
        self.projection = nn.Linear(num_filters, output_size)

    def forward(self, letters: Tensor) -> Tensor:
        characters = self.characters(letters.flatten(0, 1)).transpose(1, 2)
        features = torch.cat([convolution(characters).amax(-1) for convolution in self.convolutions], -1)
        vectors = self.projection(self.highways(self.activation(features)))
        return vectors.view(letters.shape[0], -1, self.projection.out_features)


# Compiled for export, where tracing would fix the number of steps.
@torch.jit.script_if_tracing
def _recur(drive: Tensor, recurrent: Tensor, projection: Tensor, cell_clip: float, state_clip: float) -> Tensor:
    cell = drive.new_zeros([drive.shape[0], projection.shape[1]])
    state = drive.new_zeros([drive.shape[0], projection.shape[0]])
    states = []
    for step in range(drive.shape[1]):
        gates = drive[:, step] + state @ recurrent.t()
        write, candidate, keep, read = gates.chunk(4, 1)
        # TensorFlow adds 1 to the forget gate as it runs, so the stored bias lacks it.
        cell = (write.sigmoid() * candidate.tanh() + (keep + 1).sigmoid() * cell).clamp(-cell_clip, cell_clip)
        state = ((read.sigmoid() * cell.tanh()) @ projection.t()).clamp(-state_clip, state_clip)
        states.append(state)
    return torch.stack(states, 1)


class ProjectedLstm(nn.Module):
    """One layer in one direction. PyTorch's LSTM can project its state, but cannot clip it."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        size, cells = options["projection_dim"], options["dim"]
        self.clips = float(options["cell_clip"]), float(options["proj_clip"])
        self.input = nn.Linear(size, 4 * cells)
        self.recurrent = nn.Linear(size, 4 * cells, bias=False)
        self.projection = nn.Linear(cells, size, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return _recur(self.input(inputs), self.recurrent.weight, self.projection.weight, *self.clips)


class BiLm(nn.Module):
    """Built from the contents of AllenNLP's options.json. Every post starts from a zero state."""

    frozen = True

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        lstm = options["lstm"]
        self.word_width = options["char_cnn"]["max_characters_per_token"]
        self.skip_connections = lstm["use_skip_connections"]
        self.num_layers, self.output_size = lstm["n_layers"] + 1, 2 * lstm["projection_dim"]
        self.words = CharacterCnn(options["char_cnn"], lstm["projection_dim"])
        self.ahead = nn.ModuleList(ProjectedLstm(lstm) for _ in range(lstm["n_layers"]))
        self.back = nn.ModuleList(ProjectedLstm(lstm) for _ in range(lstm["n_layers"]))

    def forward(self, input_ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Every layer's states as (batch, words, size, layers), sentence markers included, and the word mask."""
        letters, mask = spell_words(input_ids, mask, self.word_width)
        vectors = self.words(letters)
        ahead = self._read(self.ahead, vectors)
        back = [reverse_rows(states, mask) for states in self._read(self.back, reverse_rows(vectors, mask))]
        return torch.stack([torch.cat(pair, -1) for pair in zip(ahead, back, strict=True)], -1), mask

    def _read(self, lstms: nn.ModuleList, vectors: Tensor) -> list[Tensor]:
        layers = [vectors]
        for depth, lstm in enumerate(lstms):
            states = lstm(layers[-1])
            layers.append(states + layers[-1] if depth and self.skip_connections else states)
        return layers
