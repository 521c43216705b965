"""A scale and shift of the logits that makes probabilities honest and their argmax good for macro F1."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hftools.evaluation.tallies import f1

SCALE_RANGE = (0.05, 20.0)
# Gaussian priors around "change nothing". They matter only on a small or separable validation set.
LOG_SCALE_DEVIATION = 0.5
BIAS_DEVIATION = 2.0
BETA_DEVIATION = 0.25
SHIFTS = np.linspace(-4, 4, 161)
SEARCH_ROUNDS = 3
# A shift harms calibration, so a gain in expected macro F1 below this is not taken.
NEGLIGIBLE_GAIN = 0.0002


def fit(logits: np.ndarray, gold: np.ndarray, choose_shift: Callable | None) -> tuple[float, np.ndarray]:
    """A scale, and a shift for each class if there is a way to choose one.

    Logits here are classes by posts: numpy reduces much faster across rows than along short ones.
    """
    if len(np.unique(gold)) < 2 or not np.isfinite(logits).all():
        return 1.0, np.zeros(len(logits))
    if choose_shift is None:
        return _minimise_log_loss(logits, gold, SCALE_RANGE, with_bias=False)
    # The bias undoes the class weights of training.
    scale, bias = _minimise_log_loss(logits, gold, SCALE_RANGE, with_bias=True)
    shift = bias + choose_shift(logits * scale + bias[:, None], gold)
    # Refit the temperature after the shift. It changes no decision.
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


def _beta_calibrated(probabilities: np.ndarray, present: np.ndarray) -> np.ndarray:
    """One class's probabilities after beta calibration, which only the search for a shift sees.

    The temperature is set by the common classes, and overstates a rare class's highest probabilities.
    """
    clipped = probabilities.clip(1e-6, 1 - 1e-6)
    features = np.stack([np.log(clipped), -np.log1p(-clipped), np.ones_like(clipped)])
    identity = np.array([1.0, 1.0, 0.0])

    def loss_and_gradient(offset: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (identity + offset) @ features
        loss = (np.logaddexp(0, logits) - logits * present).sum() + offset @ offset / BETA_DEVIATION**2 / 2
        return loss, features @ (expit(logits) - present) + offset / BETA_DEVIATION**2

    return expit((identity + minimize(loss_and_gradient, np.zeros(3), jac=True, method="L-BFGS-B").x) @ features)


def shift_for_label_f1(logits: np.ndarray, _: np.ndarray) -> np.ndarray:
    """A label's F1 is best at a threshold of half that F1, which holds steady even with a handful of its posts."""
    ranked = np.sort(expit(logits[1] - logits[0]))[::-1]
    flagged = np.arange(1, len(ranked) + 1)
    expected = f1({"hits": ranked.cumsum(), "predicted": flagged, "gold": ranked.sum()})
    return np.array([0, min(-logit(expected.max() / 2), SHIFTS[-1])])


def shift_for_macro_f1(logits: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """The smallest shift that gets nearly the best macro F1 that calibrated probabilities lead one to expect.

    Expected F1 draws on every post's probability, so it is steadier than the F1 of a few rare gold labels.
    """
    probabilities = np.array(
        [_beta_calibrated(own, gold == index) for index, own in enumerate(np.exp(_log_softmax(logits)))]
    )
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
