import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hftools.data.schema import Task
from hftools.evaluation.calibration import SCALE_RANGE
from hftools.evaluation.reliability import calibration_error, confidence_and_outcome
from hftools.evaluation.tallies import label_tallies, total_scores

SINGLE, MULTI = Task.SINGLE_LABEL, Task.MULTI_LABEL


def fit_calibration(logits, gold, task):
    return task.calibrate(logits, gold.astype(int), can_shift=True)


def true_logits(shares, count, seed, separation=1.5):
    """Gaussian classes, for which these logits are the exact log posterior."""
    rng = np.random.default_rng(seed)
    gold = rng.choice(len(shares), count, p=shares)
    features = separation * np.eye(len(shares))[gold] + rng.normal(size=(count, len(shares)))
    return separation * features + np.log(shares), gold


def macro_f1(logits, gold):
    return total_scores(label_tallies(gold, logits.argmax(axis=1), logits.shape[1]))["macro_f1"]


def test_an_overconfident_biased_model_on_balanced_data_gets_its_true_probabilities_back():
    logits, gold = true_logits([0.5, 0.5], 4000, seed=0)
    distorted = logits * 3 + [2, 0]
    repaired = SINGLE.probabilities(fit_calibration(distorted, gold, SINGLE).apply(distorted))
    assert np.abs(repaired - SINGLE.probabilities(logits)).mean() < 0.015


@pytest.mark.parametrize("training_bias", [[0, 0, 0], [2.6, 0, 1.5]], ids=["unweighted", "weighted"])
def test_under_imbalance_the_argmax_nears_the_best_macro_f1_and_stays_calibrated(training_bias):
    shares = [0.06, 0.77, 0.17]
    (validation, known), (test, gold) = true_logits(shares, 3000, seed=1), true_logits(shares, 30_000, seed=2)
    best = max(macro_f1(test + np.array([a, 0, b]), gold) for a in np.arange(0, 2, 0.25) for b in np.arange(0, 1, 0.25))
    calibrated = fit_calibration(2 * (validation + training_bias), known, SINGLE).apply(2 * (test + training_bias))
    assert macro_f1(test + training_bias, gold) < best - 0.015
    assert macro_f1(calibrated, gold) > best - 0.005
    assert calibration_error(*confidence_and_outcome(SINGLE.probabilities(calibrated), gold)) < 0.03


def test_on_a_label_with_about_five_validation_posts_it_beats_tuning_on_their_f1():
    def class_weighted(count, seed):
        logits, gold = true_logits([0.99, 0.01], count, seed)
        return logits[:, 1:] - logits[:, :1] + np.log(99), gold[:, None]

    def f1(logits, gold):
        return total_scores(label_tallies(gold, logits > 0, 1))["macro_f1"]

    test, gold = class_weighted(30_000, seed=100)
    calibrated, tuned = [], []
    for logits, known in (class_weighted(500, seed) for seed in range(40)):
        calibrated.append(f1(fit_calibration(logits, known, MULTI).apply(test), gold))
        shifts = np.arange(0, -6, -0.1)
        tuned.append(f1(test + shifts[np.argmax([f1(logits + shift, known) for shift in shifts])], gold))
    assert np.mean(calibrated) > np.mean(tuned) > f1(test, gold)


def test_a_label_with_no_validation_post_is_left_alone():
    logits, gold = true_logits([0.7, 0.3], 300, seed=0)
    calibration = fit_calibration(logits * 4, np.column_stack([np.zeros_like(gold), gold]), MULTI)
    assert (calibration.scale[0], calibration.shift[0]) == (1, 0)
    assert calibration.scale[1] < 0.5


def test_a_separable_validation_set_keeps_its_decisions_and_a_modest_scale():
    gold = np.arange(10) % 2
    logits = 2.0 * np.eye(2)[gold]
    calibration = fit_calibration(logits, gold, SINGLE)
    assert calibration.apply(logits).argmax(axis=1).tolist() == gold.tolist()
    assert 1 < calibration.scale[0] < 3


@given(arrays(float, (6, 3), elements=st.floats(-1e3, 1e3)), arrays(int, 6, elements=st.integers(0, 2)), st.booleans())
def test_the_fit_is_finite_and_bounded_on_any_tiny_set(logits, gold, multi):
    calibration = fit_calibration(logits, np.eye(3)[gold], MULTI) if multi else fit_calibration(logits, gold, SINGLE)
    assert np.isfinite(calibration.shift).all()
    assert calibration.scale.clip(*SCALE_RANGE) == pytest.approx(calibration.scale)
