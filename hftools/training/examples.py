"""A split as the examples and batches that a training step takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from datasets import Dataset
from torch.utils.data import Sampler

from hftools.augmentation.spanless import spanless_posts
from hftools.console import say
from hftools.data.schema import Task
from hftools.data.spans import spans_to_tags
from hftools.inference.network import Signature
from hftools.inference.predictors import in_chunks
from hftools.tokenization.windows import Windower, group_by_length, pad
from hftools.training.arguments import HateTrainingArguments

IGNORED = -100
BATCHES_PER_SORT = 64
PIECE_TOKENS = 4096


class Example(NamedTuple):
    ids: np.ndarray
    target: np.ndarray


def posts_to_learn(split: Dataset, task: Task, args: HateTrainingArguments) -> list[tuple[str, Any]]:
    """Each text with its label or spans."""
    columns = split.with_format(None)[:]
    texts, targets = columns["text"], columns[task.column]
    added = spanless_posts(texts, targets, args.spanless_share, args.seed) if task is Task.TAGGING else []
    if added:
        say(f"Few training posts have no span, so the unmarked sentences of {len(added):,} are also learnt alone.")
    return [*zip(texts, targets, strict=True), *((text, []) for text in added)]


def encode(posts: Iterable[tuple[str, Any]], signature: Signature, windower: Windower) -> tuple[list[Example], int]:
    """The examples, and how many posts were cut: a label says nothing of which window earned it, but tags do."""
    examples: list[Example] = []
    cut = 0
    tag_ids = {tag: index for index, tag in enumerate(signature.outputs)}
    for chunk in in_chunks(posts, lambda post: len(post[0])):
        texts, targets = zip(*chunk, strict=True)
        windows, offsets = windower.split(texts, with_offsets=signature.task is Task.TAGGING)
        if signature.task is Task.TAGGING:
            tags = [spans_to_tags(tokens, spans) for tokens, spans in zip(offsets, targets, strict=True)]
            for window in windows:
                target = np.full(len(window.ids), IGNORED, dtype=np.int16)
                target[window.owned_in_window] = [tag_ids[tag] for tag in tags[window.post][window.owned_in_post]]
                examples.append(Example(np.array(window.ids, dtype=np.int32), target))
        else:
            firsts = [window for window in windows if window.owned_in_post.start == 0]
            examples += [
                Example(np.array(first.ids, dtype=np.int32), np.array(targets[first.post])) for first in firsts
            ]
            cut += len({window.post for window in windows if window.owned_in_post.start > 0})
    return examples, cut


@dataclass
class Collator:
    signature: Signature
    multiple: int

    def __call__(self, examples: list[Example]) -> dict[str, torch.Tensor]:
        ids, mask = pad([example.ids for example in examples], self.signature.pad_id, self.multiple)
        targets = [example.target for example in examples]
        labels = pad(targets, IGNORED, self.multiple)[0] if self.signature.task is Task.TAGGING else np.stack(targets)
        if labels.dtype == np.float64:
            labels = labels.astype(np.float32)  # Apple's GPUs have no float64.
        batch = {"input_ids": ids, "attention_mask": mask, "labels": labels}
        return {name: torch.from_numpy(array) for name, array in batch.items()}


def split_batch(batch: dict[str, torch.Tensor], task: Task) -> list[dict[str, torch.Tensor]]:
    """Smaller batches of like length, each without the padding that it does not need."""
    lengths = batch["attention_mask"].sum(1).tolist()
    per_token = ["input_ids", "attention_mask", *["labels"] * (task is Task.TAGGING)]
    return [
        {
            name: values[rows, : lengths[rows[0]]] if name in per_token else values[rows]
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
