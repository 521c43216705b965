"""What `hftools.load` returns: a classifier or a tagger of raw posts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from hftools.data.labels import TARGET_PREFIX, harmless_label
from hftools.data.schema import Task
from hftools.data.spans import tags_to_spans
from hftools.errors import UserError
from hftools.files.chunks import bounded_chunks
from hftools.garbage import collector_paused
from hftools.inference.network import PLAINLY_HARMLESS, Network
from hftools.tasks.tagging import TokenLogits

# Enough to batch by length well, and few enough to keep memory flat.
CHUNK_POSTS = 4096
CHUNK_CHARACTERS = 2_000_000


def in_chunks[Item](items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    return bounded_chunks(items, length, CHUNK_POSTS, CHUNK_CHARACTERS)


def text_chunks(texts: str | Iterable[str]) -> Iterator[list[str]]:
    def length(text: str) -> int:
        if not isinstance(text, str):
            raise UserError(f"Expected each post to be a string, but found {text!r:.40}.")
        return len(text)

    kind = type(texts)
    # Iterating over a table gives its column names or its rows.
    if isinstance(texts, Mapping) or hasattr(kind, "columns") or hasattr(kind, "column_names"):
        raise UserError(f'Expected posts, but found a whole {kind.__name__}. Pass its column of posts: data["text"].')
    if not isinstance(texts, Iterable):
        raise UserError(f"Expected a post or a list of posts, but found {texts!r:.40}.")
    return in_chunks([texts] if isinstance(texts, str) else texts, length)


@dataclass
class Classifier:
    task: Task
    labels: list[str]
    score: Callable[[list[str]], np.ndarray] = field(repr=False)
    thresholds: dict[str, float]
    tagger: Tagger | None = None
    # A scikit-learn model has none.
    network: Network | None = field(default=None, repr=False)

    def probabilities(self, texts: str | Iterable[str]) -> np.ndarray:
        """A row for each post and a column for each label."""
        return np.concatenate([np.empty((0, len(self.labels))), *map(self.score, text_chunks(texts))])

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return self.task.decide(probabilities, self.labels, self.thresholds)

    def answers(self, texts: str | Iterable[str]) -> tuple[Any, np.ndarray]:
        """Each post's decision in the form of a target, and its probabilities."""
        probabilities = self.probabilities(texts)
        return self.decide(probabilities), probabilities

    @collector_paused()
    def predict(self, texts: str | Iterable[str]) -> list[dict[str, Any]]:
        """For each post, its `prediction` (a list of labels when several may hold) and `scores`.

        With a tagger there are also `spans`, which are empty unless the post is flagged.
        """
        posts = list(chain.from_iterable(text_chunks(texts)))
        decisions, probabilities = self.answers(posts)
        rows: list[dict[str, Any]] = [
            {
                "prediction": self.task.to_named(decision, self.labels),
                "scores": dict(zip(self.labels, row, strict=True)),
            }
            for decision, row in zip(decisions.tolist(), probabilities.tolist(), strict=True)
        ]
        if self.tagger is None:
            return rows
        flagged = [index for index, row in enumerate(rows) if self.flags(row["prediction"])]
        marked = dict(zip(flagged, self.tagger.predict(posts[index] for index in flagged), strict=True))
        return [row | marked.get(index, {"spans": []}) for index, row in enumerate(rows)]

    def flags(self, prediction: str | list[str]) -> bool:
        return any(map(self.is_harmful, self.task.names_in(prediction)))

    def is_harmful(self, label: str) -> bool:
        """A `target_` label only says whom abuse is aimed at."""
        return label not in self.harmless_labels and not label.startswith(TARGET_PREFIX)

    @cached_property
    def harmless_labels(self) -> list[str]:
        """Found by name or, where names do not tell, by asking the model."""
        if name := harmless_label(self.labels):
            return [name]
        return [self.labels[self.probabilities(PLAINLY_HARMLESS).argmax()]] if self.task.exclusive else []


class Tagger:
    task = Task.TAGGING

    def __init__(self, network: Network) -> None:
        self.network = network
        self.tags = network.signature.outputs
        self.labels = list(dict.fromkeys(tags_to_spans([(0, 1)], [tag])[0]["label"] for tag in self.tags if tag != "O"))

    def predict(self, texts: str | Iterable[str]) -> list[dict[str, Any]]:
        """For each post, its `spans`, with offsets into the text as it was given."""
        return [
            {"spans": self.spans(text, tokens)}
            for chunk in text_chunks(texts)
            for text, tokens in zip(chunk, self.network.logits(chunk), strict=True)
        ]

    def answers(self, texts: str | Iterable[str]) -> tuple[Any, None]:
        return [row["spans"] for row in self.predict(texts)], None

    def spans(self, text: str, tokens: TokenLogits) -> list[dict[str, Any]]:
        tags = [self.tags[index] for index in tokens.logits.argmax(-1)]
        confidence = self.task.probabilities(tokens.logits).max(-1)
        spans = []
        # Grouped by position first, because the pieces of one emoji all have the same offsets.
        for group in tags_to_spans(list(pairwise(range(len(tags) + 1))), tags):
            start, end = tokens.offsets[group["start"]][0], tokens.offsets[group["end"] - 1][1]
            score = float(confidence[group["start"] : group["end"]].mean())
            spans.append({"start": start, "end": end, "text": text[start:end], "label": group["label"], "score": score})
        return spans


Predictor = Classifier | Tagger


def predictor_for(network: Network) -> Predictor:
    signature = network.signature
    if signature.task.per_token:
        return Tagger(network)
    return Classifier(signature.task, signature.outputs, network.probabilities, signature.thresholds, network=network)


def paired(classifier: Predictor, tagger: Predictor) -> Classifier:
    if not (isinstance(classifier, Classifier) and isinstance(tagger, Tagger)):
        raise UserError(
            f"Expected a classifier and a tagger for its words, but found {classifier.task} and {tagger.task}."
        )
    return replace(classifier, tagger=tagger)
