"""Thresholds that give a requested precision, recall or false-positive rate."""

import re
from dataclasses import dataclass

import numpy as np

from hftools.data.labels import harmless_label, match_label
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.tallies import label_columns, ratio

FALSE_POSITIVE_RATE = "false_positive_rate"
_MEASURE = r"(?P<measure>precision|recall|fpr|false[ _-]positives?(?:[ _-]rate)?)"
_NUMBER = r"(?P<number>\d+(?:\.\d+)?|\.\d+) ?(?P<percent>%)?"
_FORMS = [f"(?:(?P<label>.+):)? ?{form}" for form in (f"{_MEASURE} ?[=:]? ?{_NUMBER}", f"{_NUMBER} ?{_MEASURE}")]


@dataclass(frozen=True)
class Goal:
    """A parsed request."""

    measure: str
    target: float
    label: str | None

    def shortfall(self, reached: dict) -> np.ndarray:
        """How far the rates reached are from the target; 0 where it is met."""
        gap = self.target - reached[self.measure]
        return np.maximum(-gap if self.measure == FALSE_POSITIVE_RATE else gap, 0).round(12)

    def is_met(self, reached: dict) -> bool:
        """Catching nothing gives no false positives, but is not what anyone asked for."""
        return bool(reached["recall"] > 0 and self.shortfall(reached) == 0)

    def chosen_labels(self, labels: list[str], task: Task) -> list[str]:
        """The labels that get a threshold."""
        choices = ", ".join(labels)
        if task.per_token:
            raise UserError("An operating point needs a classifier, but this is a tagger. Leave it out.")
        if self.label is not None:
            if (named := match_label(self.label, labels)) is None:
                raise UserError(f"The operating point names the label {self.label!r}. Name one of: {choices}.")
            return [named]
        harmful = [label for label in labels if label != harmless_label(labels)]
        if not task.exclusive:
            return list(labels)
        if len(harmful) != 1:
            example = f"{harmful[0]}: {self.measure} {self.target:g}"
            raise UserError(f'The operating point could be for any of {choices}. Name one, as in "{example}".')
        return harmful


@dataclass(frozen=True)
class OperatingPoint:
    """`reached` holds each label's rates on the posts that the thresholds were fitted on."""

    request: str
    thresholds: dict[str, float]
    reached: dict[str, dict]
    met: bool


def parse_operating_point(request: str) -> Goal:
    tidy = " ".join(request.split())
    found = next(filter(None, (re.fullmatch(form, tidy, re.IGNORECASE) for form in _FORMS)), None)
    if not found:
        raise UserError(
            'Expected an operating point such as "precision 0.95", "recall 90%", "1% false positives" or '
            f'"hate: precision 0.9", but found {request!r}.'
        )
    name = found["measure"].lower()
    measure = name if name in ("precision", "recall") else FALSE_POSITIVE_RATE
    target = float(found["number"]) / (100 if found["percent"] else 1)
    if target > 1 or target == (1 if measure == FALSE_POSITIVE_RATE else 0):
        raise UserError(f"Expected a rate between 0 and 1, such as 0.9 or 90%, in the operating point {request!r}.")
    return Goal(measure, target, found["label"] and found["label"].strip())


def fit_operating_point(
    probabilities: np.ndarray, gold: np.ndarray, labels: list[str], task: Task, request: str
) -> OperatingPoint:
    """Fit on validation posts. Where the request cannot be met, the threshold is the one that comes nearest."""
    goal = parse_operating_point(request)
    columns = dict(zip(labels, label_columns(probabilities, gold), strict=True))
    thresholds = {label: _best_threshold(goal, *columns[label]) for label in goal.chosen_labels(labels, task)}
    reached = measure_thresholds(probabilities, gold, labels, thresholds)
    return OperatingPoint(request, thresholds, reached, met=all(map(goal.is_met, reached.values())))


def measure_thresholds(
    probabilities: np.ndarray, gold: np.ndarray, labels: list[str], thresholds: dict[str, float]
) -> dict[str, dict]:
    """For each label: precision, recall, false-positive rate, and the number of posts flagged."""
    reached, columns = {}, label_columns(probabilities, gold)
    for label, threshold in thresholds.items():
        present, scores = columns[labels.index(label)]
        flagged = scores >= threshold
        rates = _rates((flagged & present).sum(), flagged.sum(), present)
        reached[label] = {name: value.item() for name, value in rates.items()}
    return reached


def _rates(hits: np.ndarray, flagged: np.ndarray, present: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "precision": ratio(hits, flagged),
        "recall": ratio(hits, present.sum()),
        FALSE_POSITIVE_RATE: ratio(flagged - hits, (~present).sum()),
        "flagged": flagged,
    }


def _best_threshold(goal: Goal, present: np.ndarray, scores: np.ndarray) -> float:
    if not present.any():
        return 0.5
    levels, level_of_post = np.unique(scores, return_inverse=True)
    hits, flagged = (np.bincount(level_of_post, weights)[::-1].cumsum()[::-1] for weights in (present, None))
    rates = _rates(hits, flagged, present)
    wanted = "precision" if goal.measure == "recall" else "recall"
    # The last key decides first: catch something, come nearest the goal, then do best on the other rate.
    best = np.lexsort((flagged, -rates[wanted], goal.shortfall(rates), hits == 0))[0]
    # Halfway to the next score down, so that rounding on other hardware flips no validation post.
    return float((levels[best] + (levels[best - 1] if best else 0)) / 2)
