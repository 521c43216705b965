"""A split as the examples and batches that a training step takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from datasets import Dataset
from tokenizers import Tokenizer
from torch.utils.data import Sampler

from hftools.data.schema import IGNORED, Task
from hftools.data.spans import OUTSIDE
from hftools.inference.network import Signature
from hftools.inference.predictors import in_chunks
from hftools.tokenization.windows import group_by_length, pad

BATCHES_PER_SORT = 64
PIECE_TOKENS = 4096


class Example(NamedTuple):
    ids: np.ndarray
    target: np.ndarray


class TokenizedPosts(list[Example]):
    """A split as windows of token ids. `cut` counts the posts of which only the beginning is learnt."""

    def __init__(self, split: Dataset, signature: Signature, tokenizer: Tokenizer, unknown_id: int | None) -> None:
        task, columns = signature.task, split.with_format(None)[:]
        windower, self.cut = replace(signature, window=signature.limit).windower(tokenizer), 0
        for chunk in in_chunks(zip(columns["text"], columns[task.column], strict=True), lambda post: len(post[0])):
            texts, targets = zip(*chunk, strict=True)
            tokens = windower.split(texts, with_offsets=task.per_token)
            examples = task.examples(tokens, targets, signature.outputs)
            for ids, target in examples:
                self.append(Example(np.array(ids, dtype=np.int32), target))
                if task.per_token:
                    # Rare insults are unknown words, but so is every emoji and every word of another language.
                    target[(self[-1].ids == unknown_id) & (target != IGNORED)] = signature.outputs.index(OUTSIDE)
            if len(examples) < len(tokens.windows):
                self.cut += len({window.post for window in tokens.windows if window.owned_in_post.start > 0})


@dataclass
class Collator:
    signature: Signature
    multiple: int

    def __call__(self, examples: list[Example]) -> dict[str, torch.Tensor]:
        ids, mask = pad([example.ids for example in examples], self.signature.pad_id, self.multiple)
        targets = [example.target for example in examples]
        labels = pad(targets, IGNORED, self.multiple)[0] if self.signature.task.per_token else np.stack(targets)
        if labels.dtype == np.float64:
            labels = labels.astype(np.float32)  # Apple's GPUs have no float64.
        batch = {"input_ids": ids, "attention_mask": mask, "labels": labels}
        return {name: torch.from_numpy(array) for name, array in batch.items()}


def split_batch(batch: dict[str, torch.Tensor], task: Task) -> list[dict[str, torch.Tensor]]:
    """Smaller batches of like length, each without the padding that it does not need."""
    lengths = batch["attention_mask"].sum(1).tolist()
    return [
        {
            name: values[rows, : lengths[rows[0]]] if name != "labels" or task.per_token else values[rows]
            for name, values in batch.items()
        }
        for rows in group_by_length(lengths, PIECE_TOKENS // 2)
    ]


class LengthSampler(Sampler[int]):
    """Full batches of like length in random order, fixed by the seed and the epoch.

    It groups by the batch of all processes together, so their number changes no update. The last batch is
    filled up with examples that the epoch has already had.
    """

    def __init__(self, lengths: list[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed = np.array(lengths), batch_size, seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return -(-len(self.lengths) // self.batch_size) * self.batch_size

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.resize(random.permutation(len(self.lengths)), len(self))
        pools = np.arange(len(order)) // (self.batch_size * BATCHES_PER_SORT)
        batches = order[np.lexsort((self.lengths[order], pools))].reshape(-1, self.batch_size)
        return iter(random.permutation(batches).ravel().tolist())
