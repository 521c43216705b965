"""The fixed forms that data takes on its way through the toolkit.

Every split has the columns `id` and `text`, and the target column of its task.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict

if TYPE_CHECKING:
    from numpy import ndarray
    from torch import Tensor

MAX_POST_CHARACTERS = 1_000_000
# The target of a token that takes no part in the loss, as in transformers.
IGNORED = -100
# In a multi-label target, a label that nobody judged for this post. It takes no part in loss, calibration or scores.
UNKNOWN = -1


class Span(TypedDict):
    """The characters `text[start:end]`."""

    start: int
    end: int
    label: str


class _Implementation:
    """Finds a task when it is first used, so that this module imports nothing and `--help` stays quick."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Task:
        task = getattr(import_module("hftools.tasks"), self.name)
        setattr(owner, self.name, task)
        return task


class Task(str):
    """All that differs between kinds of prediction. `hftools.tasks` implements it; as a string, a task is its name."""

    SINGLE_LABEL = _Implementation()
    MULTI_LABEL = _Implementation()
    TAGGING = _Implementation()

    column: str  # Where a split keeps its targets.
    per_token: bool  # Whether the model has outputs for each token, or for the post.
    exclusive: bool  # Whether the outputs exclude each other.
    problem_type: str | None  # In a transformers config.
    pipeline: str
    score_names: tuple[str, ...]  # Models are chosen and ranked by the first.
    submission: tuple[str, str]  # Its file name and format.
    encoder_settings: ClassVar[dict[str, float]]  # For a recipe that states none for this task.

    @staticmethod
    def named(name: str) -> Task:
        return getattr(Task, name.upper())

    @property
    def headline(self) -> str:
        return self.score_names[0]

    # Targets. A "named" target spells out its labels, as files and predictions do.

    @abstractmethod
    def arrow_type(self) -> Any: ...

    @abstractmethod
    def names_in(self, named: Any) -> list[str]: ...

    @abstractmethod
    def renamed(self, named: Any, names: Mapping[str, str]) -> Any: ...

    @abstractmethod
    def to_target(self, named: Any, labels: Sequence[str]) -> Any: ...

    @abstractmethod
    def to_named(self, target: Any, labels: Sequence[str]) -> Any: ...

    @abstractmethod
    def strata(self, target: Any) -> list[int]:
        """The classes that a stratified split counts this post under."""

    @abstractmethod
    def harmless_target(self, labels: Sequence[str]) -> Any:
        """None, if the labels' names do not tell."""

    @abstractmethod
    def output_names(self, labels: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def examples(self, tokens: Any, targets: Sequence[Any], outputs: list[str]) -> list[tuple[list[int], ndarray]]:
        """The token ids and the target of each window to learn from."""

    # Loss

    @abstractmethod
    def class_weights(self, targets: Sequence[Any], power: float) -> ndarray | None: ...

    @abstractmethod
    def cross_entropy(self, logits: Tensor, targets: Tensor, weights: Any = None, smoothing: float = 0) -> Tensor:
        """Not reduced. `targets` may be a teacher's probabilities."""

    def loss(self, logits: Tensor, targets: Tensor, weights: Any = None, smoothing: float = 0) -> Tensor:
        """A mean over posts, so that splitting a batch between processes changes nothing."""
        return self.cross_entropy(logits, targets, weights, smoothing).mean()

    @abstractmethod
    def accuracy(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    # Calibration

    @abstractmethod
    def validate(self, logits: Any, gold: Sequence[Any], outputs: list[str], can_shift: bool) -> Any:
        """Calibrate on validation posts and score them. A head without a bias cannot shift its logits."""

    # Decoding

    @abstractmethod
    def join_windows(self, tokens: Any, logits: list[ndarray], harmless: Callable[[], int], width: int) -> Any:
        """Each post's logits, from those of its windows. `width` is the number of outputs."""

    @abstractmethod
    def probabilities(self, logits: ndarray) -> ndarray: ...

    @abstractmethod
    def logits_of(self, probabilities: ndarray) -> ndarray:
        """Logits that give these probabilities."""

    @abstractmethod
    def decide(self, probabilities: ndarray, labels: Sequence[str], thresholds: Any = None) -> ndarray:
        """Targets, by the stock pipelines' rules. A label with a threshold is given when it reaches it."""

    @abstractmethod
    def margins(self, logits: ndarray) -> ndarray:
        """How far each decision's logits are from another decision."""

    @abstractmethod
    def any_of(self, probabilities: ndarray) -> ndarray:
        """The score of several labels taken as one."""

    # Scores

    @abstractmethod
    def tallies(self, scored: Any) -> dict[str, ndarray]:
        """What each post adds to the headline score."""

    @abstractmethod
    def measure(self, scored: Any) -> dict[str, Any]:
        """Every score of a split, as plain JSON values. One that is undefined on these posts is None."""

    @abstractmethod
    def collapse(self, scored: Any) -> str | None:
        """How the model has stopped telling posts apart, in words, if it has."""
