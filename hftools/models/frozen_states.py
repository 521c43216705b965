"""What an encoder's frozen layers make of each training post, computed once for all epochs, folds and seeds."""

from collections.abc import Callable, Iterable
from itertools import accumulate, groupby
from zlib import crc32

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

MAX_BYTES = 2**30
TOKENS_AT_A_TIME = 1024


class FrozenStates:
    """Hidden states by token ids. Those of one set of weights are held, until `clear`."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.states: dict[tuple[int, ...], Tensor] = {}
        self.checksum: tuple | None = None

    def fill(
        self, posts: Iterable[np.ndarray], compute: Callable[[Tensor], Tensor], weights: list[Tensor], token_bytes: int
    ) -> None:
        """The shortest posts come first, so that a batch of like length is held whole or not at all."""
        checksum = (
            token_bytes,
            *(crc32(weight.detach().contiguous().view(torch.uint8).numpy().data) for weight in weights),
        )
        ranked = sorted({tuple(ids.tolist()) for ids in posts}, key=lambda ids: (len(ids), ids))
        sizes = accumulate(len(ids) * token_bytes for ids in ranked)
        wanted = [ids for ids, size in zip(ranked, sizes, strict=True) if size <= MAX_BYTES]
        self.states = {ids: self.states[ids] for ids in wanted if checksum == self.checksum and ids in self.states}
        self.checksum = checksum
        # With no padding, a post's states do not depend on which others were computed with it.
        for length, group in groupby([ids for ids in wanted if ids not in self.states], len):
            alike, step = list(group), -(-TOKENS_AT_A_TIME // length)
            for batch in (alike[start : start + step] for start in range(0, len(alike), step)):
                self.states.update(zip(batch, map(torch.clone, compute(torch.tensor(batch))), strict=True))

    def look_up(self, input_ids: Tensor, visible: Tensor) -> Tensor | None:
        """The states of a batch that is padded on the right to its longest post, if all of them are held."""
        found = [
            self.states.get(tuple(ids[mask].tolist())) for ids, mask in zip(input_ids, visible.bool(), strict=True)
        ]
        held = [states for states in found if states is not None]
        if len(held) < len(found) or not visible[:, 0].all() or not visible[:, -1].any():
            return None
        return pad_sequence(held, batch_first=True)


FROZEN_STATES = FrozenStates()
