import numpy as np
import pytest

from hftools.evaluation import bootstrap
from hftools.evaluation.tallies import label_tallies

GOLD = np.arange(1000) % 2


def wrong_on(posts):
    predicted = GOLD.copy()
    predicted[posts] ^= 1
    return label_tallies(GOLD, predicted, 2)


def test_the_interval_of_accuracy_is_the_binomial_one():
    half_width = 1.96 * np.sqrt(0.8 * 0.2 / 1000)
    found = bootstrap.intervals(wrong_on(slice(200)))["accuracy"]
    assert found == pytest.approx([0.8 - half_width, 0.8 + half_width], abs=0.004)


def test_intervals_repeat_exactly_whatever_the_memory_allowed(monkeypatch):
    whole = bootstrap.intervals(wrong_on(slice(200)))
    monkeypatch.setattr(bootstrap, "MAX_WEIGHTS_IN_MEMORY", 30)
    assert bootstrap.intervals(wrong_on(slice(200))) == whole


def p_of(first, second):
    return bootstrap.p_value(bootstrap.paired_differences([(first, second)], "accuracy"))


def test_pairing_sees_a_small_steady_gain_but_not_an_equal_lucky_one():
    assert p_of([wrong_on(slice(200))], [wrong_on(slice(212))]) < 0.01
    assert p_of([wrong_on(slice(200))], [wrong_on(slice(300, 512))]) > 0.3


def test_a_model_does_not_differ_from_itself():
    assert p_of([wrong_on(slice(200))], [wrong_on(slice(200))]) == 1


def test_one_lucky_seed_is_not_a_clear_lead():
    usual, lucky = wrong_on(slice(200)), wrong_on(slice(100))
    assert p_of([usual, usual, lucky], [usual] * 3) > 0.05
