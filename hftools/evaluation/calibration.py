"""A scale and shift of the logits that makes probabilities honest and their argmax good for macro F1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hftools.data.schema import Task
from hftools.evaluation.tallies import f1

SCALE_RANGE = (0.05, 20.0)
# Gaussian priors around "change nothing". They matter only on a small or separable validation set.
LOG_SCALE_DEVIATION = 0.5
BIAS_DEVIATION = 2.0
BEND_DEVIATION = 0.25
SHIFTS = np.linspace(-4, 4, 161)
SEARCH_ROUNDS = 3
# Shifting bends the probabilities, so the last sliver of expected macro F1 is not worth having.
NEGLIGIBLE_GAIN = 0.0002


@dataclass(frozen=True)
class Calibration:
    """`logits * scale + shift`, with one scale and one shift for each label."""

    scale: np.ndarray
    shift: np.ndarray

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(logits) * self.scale + self.shift


def fit_calibration(logits: np.ndarray, gold: np.ndarray, task: Task) -> Calibration:
    """Fit on validation posts. Each label of a multi-label model is a two-class problem of its own."""
    logits, gold = np.asarray(logits, dtype=float), np.asarray(gold, dtype=int)
    label_count = logits.shape[1]
    if task != Task.MULTI_LABEL:
        scale, shift = _fit(logits.T.copy(), gold, partial(_shift_for_macro_f1, gold=gold))
        return Calibration(np.full(label_count, scale), shift - shift.mean())
    fits = [_fit(*problem, _shift_for_label_f1) for problem in _two_class_problems(logits, gold)]
    return Calibration(np.array([scale for scale, _ in fits]), np.array([shift[1] - shift[0] for _, shift in fits]))


def fit_temperature(logits: np.ndarray, gold: np.ndarray, task: Task) -> Calibration:
    """A scale with no shift, which is all that a head without a bias can hold."""
    logits, gold = np.asarray(logits, dtype=float), np.asarray(gold, dtype=int)
    if task == Task.MULTI_LABEL:
        scales = [_temperature(*problem) for problem in _two_class_problems(logits, gold)]
    else:
        scales = [_temperature(logits.T.copy(), gold)] * logits.shape[1]
    return Calibration(np.array(scales), np.zeros(len(scales)))


def _two_class_problems(logits: np.ndarray, gold: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(np.stack([-column / 2, column / 2]), present) for column, present in zip(logits.T, gold.T, strict=True)]


def _temperature(logits: np.ndarray, gold: np.ndarray) -> float:
    return _minimise_log_loss(logits, gold, SCALE_RANGE, with_bias=False)[0] if len(np.unique(gold)) > 1 else 1.0


def _fit(logits: np.ndarray, gold: np.ndarray, choose_shift: Callable) -> tuple[float, np.ndarray]:
    """From here on, logits are classes by posts: numpy reduces much faster across rows than along short ones."""
    if len(np.unique(gold)) < 2 or not np.isfinite(logits).all():
        return 1.0, np.zeros(len(logits))
    # The bias undoes the class weights of training.
    scale, bias = _minimise_log_loss(logits, gold, SCALE_RANGE, with_bias=True)
    shift = bias + choose_shift(logits * scale + bias[:, None])
    # A temperature alone repairs what it can of the shift's harm, and changes no decision.
    room = (SCALE_RANGE[0] / scale, SCALE_RANGE[1] / scale)
    rescale, _ = _minimise_log_loss(logits * scale + shift[:, None], gold, room, with_bias=False)
    return scale * rescale, shift * rescale


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    lowered = logits - logits.max(axis=0)
    return lowered - np.log(np.exp(lowered).sum(axis=0))


def _minimise_log_loss(
    logits: np.ndarray, gold: np.ndarray, scale_range: tuple[float, float], with_bias: bool
) -> tuple[float, np.ndarray]:
    truth = np.arange(len(logits))[:, None] == gold
    precisions = np.array([LOG_SCALE_DEVIATION] + [BIAS_DEVIATION] * len(logits)) ** -2

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = logits * np.exp(parameters[0])
        log_probabilities = _log_softmax(scaled + parameters[1:, None])
        errors = np.exp(log_probabilities) - truth
        loss = precisions @ parameters**2 / 2 - (log_probabilities * truth).sum()
        gradient = precisions * parameters + np.append((errors * scaled).sum(), errors.sum(axis=1))
        return loss / len(gold), gradient / len(gold)

    bounds = [tuple(np.log(scale_range))] + [(None, None) if with_bias else (0, 0)] * len(logits)
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return float(np.exp(best[0])), best[1:]


def _bent(probabilities: np.ndarray, present: np.ndarray) -> np.ndarray:
    """One class's probabilities after beta calibration, which only the search for a shift sees.

    The common classes set the temperature. A rare class with disputed labels stays unsure however high its logit, so
    without a curve of its own the search would expect too much of its top posts and too little of the next.
    """
    clipped = probabilities.clip(1e-6, 1 - 1e-6)
    features = np.stack([np.log(clipped), -np.log1p(-clipped), np.ones_like(clipped)])
    straight = np.array([1.0, 1.0, 0.0])

    def loss_and_gradient(bend: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (straight + bend) @ features
        loss = (np.logaddexp(0, logits) - logits * present).sum() + bend @ bend / BEND_DEVIATION**2 / 2
        return loss, features @ (expit(logits) - present) + bend / BEND_DEVIATION**2

    return expit((straight + minimize(loss_and_gradient, np.zeros(3), jac=True, method="L-BFGS-B").x) @ features)


def _shift_for_label_f1(logits: np.ndarray) -> np.ndarray:
    """A label's F1 is best at a threshold of half that F1, which holds steady even with a handful of its posts."""
    ranked = np.sort(expit(logits[1] - logits[0]))[::-1]
    flagged = np.arange(1, len(ranked) + 1)
    expected = f1({"hits": ranked.cumsum(), "predicted": flagged, "gold": ranked.sum()})
    return np.array([0, min(-logit(expected.max() / 2), SHIFTS[-1])])


def _shift_for_macro_f1(logits: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """The smallest shift that gets nearly the best macro F1 that calibrated probabilities lead one to expect.

    Expected F1 draws on every post's probability, so it is steadier than the F1 of a few rare gold labels.
    """
    probabilities = np.array([_bent(own, gold == index) for index, own in enumerate(np.exp(_log_softmax(logits)))])
    classes, posts = np.arange(len(logits)), np.arange(logits.shape[1])
    expected_gold = probabilities.sum(axis=1)

    def macro_f1(hits: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return f1({"hits": hits, "predicted": predicted, "gold": expected_gold}).mean(axis=-1)

    def expected_at(shift: np.ndarray) -> np.ndarray:
        chosen = (logits + shift[:, None]).argmax(axis=0)
        hits = np.bincount(chosen, probabilities[chosen, posts], len(classes))
        return macro_f1(hits, np.bincount(chosen, minlength=len(classes)))

    def best_shift_of(moved: int, shift: np.ndarray) -> float:
        others = logits + np.where(classes == moved, -np.inf, shift)[:, None]
        rival = others.argmax(axis=0)
        # The step of SHIFTS at which each post passes from its best other class to the moved one.
        step = np.searchsorted(SHIFTS, others[rival, posts] - logits[moved], side="right")

        def totals(kept: np.ndarray, won: np.ndarray) -> np.ndarray:
            changes = np.zeros((len(SHIFTS) + 1, len(classes)))
            changes[0] = np.bincount(rival, kept, len(classes))
            np.subtract.at(changes, (step, rival), kept)
            changes[:, moved] = np.bincount(step, won, len(changes))
            return changes.cumsum(axis=0)[:-1]

        ones = np.ones(len(posts))
        scores = macro_f1(totals(probabilities[rival, posts], probabilities[moved]), totals(ones, ones))
        return min(SHIFTS[scores >= scores.max() - 1e-9], key=abs)

    shift = np.zeros(len(classes))
    for moved in np.tile(np.argsort(expected_gold), SEARCH_ROUNDS):
        shift[moved] = best_shift_of(moved, shift)
    enough = expected_at(shift) - NEGLIGIBLE_GAIN
    return next(part * shift for part in np.linspace(0, 1, 21) if expected_at(part * shift) >= enough)
