"""A model's answers on a labelled split, beside the right ones."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hftools.data.schema import Span, Task
from hftools.errors import UserError

if TYPE_CHECKING:
    from datasets import Dataset

PREDICTIONS_FILE = "test_predictions.json"


def digest(text: str) -> str:
    """A short hash by which a post is recognised without being stored."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


@dataclass
class Scored:
    """`gold` and `predicted` hold, for each post, a label index, a row of 0s and 1s, or a list of spans."""

    task: Task
    labels: list[str]
    ids: list[str]
    texts: list[str]
    gold: Any
    predicted: Any
    probabilities: np.ndarray | None = None
    digests: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.task = Task(self.task)
        self.digests = self.digests or [digest(text) for text in self.texts]
        if self.task is Task.TAGGING:
            self.gold, self.predicted = _without_text(self.gold), _without_text(self.predicted)
        else:
            self.gold, self.predicted = np.asarray(self.gold, dtype=int), np.asarray(self.predicted, dtype=int)
        if self.probabilities is not None:
            self.probabilities = np.asarray(self.probabilities, dtype=float)

    def names(self, answer: Any) -> list[str]:
        """The label names in one post's gold or predicted classification."""
        indices = np.flatnonzero(answer) if self.task is Task.MULTI_LABEL else [answer]
        return [self.labels[index] for index in indices]

    def save(self, path: Path) -> None:
        """Write everything but the posts."""
        fields = {name: value for name, value in vars(self).items() if name != "texts"}
        if self.probabilities is not None:
            fields["probabilities"] = np.nan_to_num(self.probabilities).round(6)
        Path(path).write_text(json.dumps(fields, default=np.ndarray.tolist), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote; `texts` comes back empty."""
        try:
            return cls(texts=[], **json.loads(path.read_bytes()))
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(f"{path} is not a run's predictions ({error}). Train that run again.") from None


def _without_text(posts: list[list[Span]]) -> list[list[Span]]:
    return [[Span(start=span["start"], end=span["end"], label=span["label"]) for span in spans] for spans in posts]


def score_split(predictor: Any, split: "Dataset") -> Scored:
    """Run a classifier or tagger from `hftools.load` over a labelled split."""
    task, columns = Task(predictor.task), split.with_format(None)[:]
    texts, probabilities = columns["text"], None
    if task is Task.TAGGING:
        predicted = [row["spans"] for row in predictor.predict(texts)]
    else:
        probabilities = predictor.probabilities(texts)
        predicted = predictor.decide(probabilities)
    return Scored(task, list(predictor.labels), columns["id"], texts, columns[task.column], predicted, probabilities)
