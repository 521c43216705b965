"""A model's answers on a labelled split, beside the right ones."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hftools.data.duplicates import digest
from hftools.data.schema import Task
from hftools.errors import UserError

if TYPE_CHECKING:
    from datasets import Dataset

PREDICTIONS_FILE = "test_predictions.json"
# A model has collapsed when it leaves unflagged less than this share of what the gold labels do.
MIN_UNFLAGGED_SHARE = 0.1


class Calibration(NamedTuple):
    """One scale and one shift for each output."""

    scale: np.ndarray
    shift: np.ndarray

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(logits) * self.scale + self.shift


class Validation(NamedTuple):
    """A row of raw logits and a target for each post, or for each token; their calibration; and the scores under it."""

    logits: np.ndarray
    targets: np.ndarray
    calibration: Calibration
    scores: dict[str, float]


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
        self.task = Task.named(self.task)
        self.digests = self.digests or [digest(text) for text in self.texts]
        if self.task.per_token:
            # Without the text that predicted spans quote, which must not be saved.
            self.predicted = [self.task.to_target(spans, self.labels) for spans in self.predicted]
        else:
            self.gold, self.predicted = np.asarray(self.gold, dtype=int), np.asarray(self.predicted, dtype=int)
        if self.probabilities is not None:
            self.probabilities = np.asarray(self.probabilities, dtype=float)

    def names(self, answer: Any) -> list[str]:
        """The label names in one post's gold or predicted answer."""
        return self.task.names_in(self.task.to_named(answer, self.labels))

    def measure(self) -> dict[str, Any]:
        if not len(self.gold):
            raise UserError("Expected at least one labelled post to score, but found none.")
        return self.task.measure(self)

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


def score_split(predictor: Any, split: Dataset) -> Scored:
    """Run a classifier or tagger from `hftools.load` over a labelled split."""
    task, columns = predictor.task, split.with_format(None)[:]
    predicted, probabilities = predictor.answers(columns["text"])
    return Scored(
        task, predictor.labels, columns["id"], columns["text"], columns[task.column], predicted, probabilities
    )
