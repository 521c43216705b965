"""A tokenizer and a runtime, as one function from raw posts to logits."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from hftools.data.labels import harmless_label
from hftools.data.schema import Task
from hftools.inference.decisions import to_probabilities
from hftools.tokenization.windows import Window, Windower, group_by_length, pad

DEFAULT_WINDOW = 128
# Bounded, so that no amount of padding hides plain abuse.
LARGEST_ALLOWANCE = 1.0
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
    def of(cls, task: Task, config: Any, tokenizer: Any) -> "Signature":
        """Read it from a transformers config and tokenizer."""
        limit = tokenizer.model_max_length
        return cls(
            task=task,
            outputs=[config.id2label[index] for index in range(config.num_labels)],
            pad_id=tokenizer.pad_token_id or 0,
            limit=limit,
            window=limit if task is Task.TAGGING else getattr(config, "long_post_window", DEFAULT_WINDOW),
            thresholds=getattr(config, "decision_thresholds", {}),
            split_special_tokens=tokenizer.split_special_tokens,
        )

    def windower(self, tokenizer: Tokenizer) -> Windower:
        windower = Windower(tokenizer, self.limit, self.window)
        windower.tokenizer.encode_special_tokens = self.split_special_tokens
        return windower


@dataclass
class TokenLogits:
    """One post's tokens: where each stands in the text, and its logits."""

    offsets: list[tuple[int, int]]
    logits: np.ndarray


def allowance(harm: np.ndarray) -> np.ndarray:
    """In log-odds. The more of a post's harmless windows come near to a false alarm, the likelier that one is."""
    near_misses = np.where(harm < 0.5, harm, 0).sum(0)
    return np.minimum(0.75 * np.log1p(near_misses), LARGEST_ALLOWANCE)


class Network:
    def __init__(
        self, signature: Signature, tokenizer: Tokenizer, runtime: Runtime, most_rows: int = sys.maxsize
    ) -> None:
        self.signature = signature
        self.windower = signature.windower(tokenizer)
        self.runtime, self.most_rows = runtime, most_rows

    def post_logits(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each post."""
        windows = self.windower.split(texts).windows
        logits = np.array(self.run(windows), dtype=np.float32).reshape(len(windows), len(self.signature.outputs))
        if len(windows) == len(texts):
            return logits
        firsts = np.searchsorted([window.post for window in windows], range(1, len(texts)))
        return np.array([rows[0] if len(rows) == 1 else self.most_harmful(rows) for rows in np.split(logits, firsts)])

    def most_harmful(self, logits: np.ndarray) -> np.ndarray:
        """The logits of a post's worst window, less an allowance for having looked at so many."""
        probabilities = to_probabilities(logits, self.signature.task)
        if self.signature.task is Task.MULTI_LABEL:
            return logits.max(0) - allowance(probabilities)
        harm = 1 - probabilities[:, self.harmless_output]
        worst = logits[harm.argmax()].copy()
        worst[self.harmless_output] += allowance(harm)
        return worst

    def token_logits(self, texts: Sequence[str]) -> list[TokenLogits]:
        windows, offsets = self.windower.split(texts, with_offsets=True)
        posts = [TokenLogits(tokens, np.empty((len(tokens), len(self.signature.outputs)))) for tokens in offsets]
        for window, logits in zip(windows, self.run(windows), strict=True):
            posts[window.post].logits[window.owned_in_post] = logits[window.owned_in_window]
        return posts

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return to_probabilities(self.post_logits(texts), self.signature.task)

    def run(self, windows: list[Window]) -> list[np.ndarray]:
        lengths = [len(window.ids) for window in windows]
        groups = group_by_length(lengths, self.runtime.tokens_per_batch, self.most_rows)
        batches = (pad([windows[row].ids for row in group], self.signature.pad_id) for group in groups)
        by_row: dict[int, np.ndarray] = {}
        for group, logits in zip(groups, self.runtime.run(batches), strict=True):
            by_row.update(zip(group, logits, strict=True))
        return [by_row[row] for row in range(len(windows))]

    @cached_property
    def harmless_output(self) -> int:
        """Found by its name or, where names do not tell, by asking the model."""
        if name := harmless_label(self.signature.outputs):
            return self.signature.outputs.index(name)
        return int(self.run(self.windower.split([PLAINLY_HARMLESS]).windows)[0].argmax())
