"""Thresholds that give a requested precision, recall or false-positive rate, with a margin for fresh posts."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hftools.data.labels import harmless_label, match_label
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.tallies import label_columns, ratio

FALSE_POSITIVE_RATE = "false_positive_rate"
# For a 97.5% bound. Fresh posts are a sample too, so it takes that to hold on as many of them nine times in ten.
MAX_P_VALUE = 0.025
GROWTH_FACTORS = np.geomspace(1, 1000, 700)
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

    def p_value(self, hits: Any, flagged: Any, positives: Any, negatives: Any) -> np.ndarray:
        """The exact binomial chance of counts this good, were the true rate only just at the target."""
        from scipy.special import betainc

        right, total, rate = {
            "precision": (hits, flagged, self.target),
            "recall": (hits, positives, self.target),
            FALSE_POSITIVE_RATE: (negatives - (flagged - hits), negatives, 1 - self.target),
        }[self.measure]
        return np.where(right > 0, betainc(right, total - right + 1, rate), 1)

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
    """`reached` holds each label's rates on the posts that the thresholds were fitted on.

    `more_posts` is how many more of them a label's safety margin needs: 0 if it has one, None if no number would do.
    `unfitted` are the labels that none of those posts has.
    """

    request: str
    thresholds: dict[str, float]
    reached: dict[str, dict]
    met: bool
    more_posts: dict[str, int | None]
    unfitted: list[str]

    def as_metrics(self) -> dict[str, Any]:
        return {"validation" if name == "reached" else name: value for name, value in vars(self).items()}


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
    probabilities: np.ndarray,
    gold: np.ndarray,
    labels: list[str],
    task: Task,
    request: str,
    current: Mapping[str, float] | None = None,
) -> OperatingPoint:
    """Fit on validation posts. A label that none of them has keeps its `current` threshold."""
    goal = parse_operating_point(request)
    columns = dict(zip(labels, label_columns(probabilities, gold), strict=True))
    chosen = goal.chosen_labels(labels, task)
    fitted = {label: fit_threshold(goal, *columns[label]) for label in chosen if columns[label][0].any()}
    thresholds = {label: fitted.get(label, (current or {}).get(label, 0.5)) for label in chosen}
    reached = measure_thresholds(probabilities, gold, labels, thresholds)
    more_posts = {label: more_posts_needed(goal, *columns[label], fitted[label]) for label in fitted}
    unfitted = [label for label in chosen if label not in fitted]
    return OperatingPoint(request, thresholds, reached, all(map(goal.is_met, reached.values())), more_posts, unfitted)


def measure_thresholds(
    probabilities: np.ndarray, gold: np.ndarray, labels: list[str], thresholds: dict[str, float]
) -> dict[str, dict]:
    """For each label: precision, recall, false-positive rate, and the number of posts flagged."""
    columns = dict(zip(labels, label_columns(probabilities, gold), strict=True))
    return {label: rates_at(*columns[label], threshold) for label, threshold in thresholds.items()}


def rates_at(present: np.ndarray, scores: np.ndarray, threshold: float) -> dict[str, Any]:
    flagged = scores >= threshold
    return {name: value.item() for name, value in _rates((flagged & present).sum(), flagged.sum(), present).items()}


def _rates(hits: Any, flagged: Any, present: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "precision": ratio(hits, flagged),
        "recall": ratio(hits, present.sum()),
        FALSE_POSITIVE_RATE: ratio(flagged - hits, (~present).sum()),
        "flagged": flagged,
    }


def fit_threshold(goal: Goal, present: np.ndarray, scores: np.ndarray) -> float:
    """The best with a safety margin. Failing that the safest that meets the goal, and failing that the nearest."""
    levels, level_of_post = np.unique(scores, return_inverse=True)
    hits, flagged = (np.bincount(level_of_post, weights)[::-1].cumsum()[::-1] for weights in (present, None))
    rates = _rates(hits, flagged, present)
    wanted = "precision" if goal.measure == "recall" else "recall"
    doubt = np.maximum(goal.p_value(hits, flagged, present.sum(), (~present).sum()), MAX_P_VALUE)
    # The last key decides first: catch something, come nearest the goal, be safe, then do best on the other rate.
    best = np.lexsort((flagged, -rates[wanted], doubt, goal.shortfall(rates), hits == 0))[0]
    # Halfway to the next score down, so that rounding on other hardware flips no validation post.
    return float((levels[best] + (levels[best - 1] if best else 0)) / 2)


def more_posts_needed(goal: Goal, present: np.ndarray, scores: np.ndarray, threshold: float) -> int | None:
    """For a safety margin at this threshold, if further posts came out just as these did. Rounded up to tens."""
    flagged = scores >= threshold
    counts = np.array([(flagged & present).sum(), flagged.sum(), present.sum(), (~present).sum()])
    enough = GROWTH_FACTORS[goal.p_value(*np.outer(counts, GROWTH_FACTORS)) <= MAX_P_VALUE]
    return math.ceil((enough[0] - 1) * len(scores) / 10) * 10 if len(enough) else None
