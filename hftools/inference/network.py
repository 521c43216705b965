"""A tokenizer and a runtime, as one function from raw posts to logits."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from hftools.data.labels import harmless_label
from hftools.data.schema import Task
from hftools.tokenization.windows import Window, Windower, group_by_length, pad

DEFAULT_WINDOW = 128
PLAINLY_HARMLESS = "Thank you, and have a nice day."

Batch = tuple[np.ndarray, np.ndarray]


class Runtime(Protocol):
    tokens_per_batch: int

    def run(self, batches: Iterable[Batch]) -> Iterable[np.ndarray]:
        """The logits for each pair of token ids and attention mask."""


@dataclass
class Signature:
    """What a predictor must know of a model besides its weights."""

    task: Task
    outputs: list[str]
    pad_id: int
    limit: int
    window: int
    thresholds: dict[str, float]
    split_special_tokens: bool

    @classmethod
    def of(cls, task: Task, config: Any, tokenizer: Any) -> Signature:
        """Read it from a transformers config and tokenizer."""
        limit = tokenizer.model_max_length
        return cls(
            task=task,
            outputs=[config.id2label[index] for index in range(config.num_labels)],
            pad_id=tokenizer.pad_token_id or 0,
            limit=limit,
            window=limit if task.per_token else getattr(config, "long_post_window", DEFAULT_WINDOW),
            thresholds=getattr(config, "decision_thresholds", {}),
            split_special_tokens=tokenizer.split_special_tokens,
        )

    def windower(self, tokenizer: Tokenizer) -> Windower:
        windower = Windower(tokenizer, self.limit, self.window)
        windower.tokenizer.encode_special_tokens = self.split_special_tokens
        return windower


class Network:
    def __init__(
        self, signature: Signature, tokenizer: Tokenizer, runtime: Runtime, max_rows: int = sys.maxsize
    ) -> None:
        self.signature = signature
        self.windower = signature.windower(tokenizer)
        self.runtime, self.max_rows = runtime, max_rows
        self.harmless_output = cache(self.find_harmless_output)

    def logits(self, texts: Sequence[str]) -> Any:
        """For each post, a row of logits, or its tokens' offsets and logits."""
        task, tokens = self.signature.task, self.windower.split(texts, with_offsets=self.signature.task.per_token)
        return task.join_windows(tokens, self.run(tokens.windows), self.harmless_output, len(self.signature.outputs))

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """A classifier's row for each post."""
        return self.signature.task.probabilities(self.logits(texts))

    def probability_tables(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each post, a table with one row, or with a row for each token."""
        task = self.signature.task
        return [task.probabilities(post.logits if task.per_token else post[None]) for post in self.logits(texts)]

    def run(self, windows: list[Window]) -> list[np.ndarray]:
        lengths = [len(window.ids) for window in windows]
        groups = group_by_length(lengths, self.runtime.tokens_per_batch, self.max_rows)
        batches = (pad([windows[row].ids for row in group], self.signature.pad_id) for group in groups)
        by_row: dict[int, np.ndarray] = {}
        for group, logits in zip(groups, self.runtime.run(batches), strict=True):
            by_row.update(zip(group, logits, strict=True))
        return [by_row[row] for row in range(len(windows))]

    def find_harmless_output(self) -> int:
        """Found by its name or, where names do not tell, by asking the model."""
        if name := harmless_label(self.signature.outputs):
            return self.signature.outputs.index(name)
        return int(self.run(self.windower.split([PLAINLY_HARMLESS]).windows)[0].argmax())
