import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.operating_points import (
    MAX_P_VALUE,
    Goal,
    fit_operating_point,
    measure_thresholds,
    parse_operating_point,
)
from hftools.evaluation.threshold_trials import run_trials
from hftools.reporting.summary import operating_point_verdict
from tests.made_up_runs import made_up_scored

LABELS = ["nothate", "hate"]


def fit(scores, gold, request):
    probabilities = np.column_stack([1 - np.array(scores), scores])
    return fit_operating_point(probabilities, np.array(gold, dtype=int), LABELS, Task.SINGLE_LABEL, request)


@pytest.mark.parametrize(
    ("request_", "goal"),
    [
        ("precision 0.95", Goal("precision", 0.95, None)),
        (" Recall  90% ", Goal("recall", 0.9, None)),
        ("1% false positives", Goal("false_positive_rate", 0.01, None)),
        ("fpr=0.01", Goal("false_positive_rate", 0.01, None)),
        ("precision: .8", Goal("precision", 0.8, None)),
        ("identity hate: precision 0.9", Goal("precision", 0.9, "identity hate")),
    ],
)
def test_requests_are_read_as_people_write_them(request_, goal):
    assert parse_operating_point(request_) == goal


@pytest.mark.parametrize("request_", ["", "0.9", "precision", "precision 95", "recall 0", "f1 0.9", "fpr -0.1"])
def test_a_senseless_request_is_refused(request_):
    with pytest.raises(UserError, match="Expected"):
        parse_operating_point(request_)


def test_the_label_is_asked_for_when_it_is_in_doubt():
    labels = ["hate", "offensive", "neither"]
    assert parse_operating_point("HATE: recall 0.9").chosen_labels(labels, Task.SINGLE_LABEL) == ["hate"]
    for request, message in [("recall 0.9", '"hate: recall 0.9"'), ("spam: recall 0.9", "hate, offensive, neither")]:
        with pytest.raises(UserError, match=message):
            parse_operating_point(request).chosen_labels(labels, Task.SINGLE_LABEL)


@given(
    st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=1, max_size=20),
    st.sampled_from(
        ["precision 0.7", "precision 1", "recall 0.6", "fpr 0.2", "fpr 0", "precision 0.3", "recall 0.2", "fpr 0.7"]
    ),
)
def test_no_other_threshold_meets_the_request_better(posts, request_):
    scores, gold = np.array([score / 10 for score, _ in posts]), np.array([int(hate) for _, hate in posts])
    goal, point = parse_operating_point(request_), fit(scores, gold, request_)
    probabilities = np.column_stack([1 - scores, scores])
    others = [measure_thresholds(probabilities, gold, LABELS, {"hate": score})["hate"] for score in scores]
    meeting = list(filter(goal.is_met, others))
    assert point.met == bool(meeting)
    hate = gold.sum()
    safe = [
        one
        for one in meeting
        if goal.p_value(round(one["recall"] * hate), one["flagged"], hate, len(gold) - hate) <= MAX_P_VALUE
    ]
    if meeting:
        assert (point.more_posts["hate"] == 0) == bool(safe)
    if safe:
        wanted = "precision" if goal.measure == "recall" else "recall"
        assert point.reached["hate"][wanted] == max(other[wanted] for other in safe)


@pytest.mark.parametrize("request_", ["precision 0.8", "recall 0.9", "fpr 0.05"])
def test_a_threshold_holds_on_fresh_posts_nine_times_in_ten_and_wastes_little(request_):
    rng = np.random.default_rng(0)
    present = rng.random(50_000) < 0.3
    scores = 1 / (1 + np.exp(1 - rng.normal(2 * present)))
    trials = run_trials(parse_operating_point(request_), present, scores, size=1500, count=600)
    assert trials.had_margin.mean() > 0.95
    assert 0.89 < trials.held.mean() < 0.98


def test_the_posts_that_it_asks_for_are_enough_and_needed():
    def point(copies):
        return fit([0.9, 0.1] * copies, [1, 0] * copies, "precision 0.9")

    # 0.9 ** 36 is the first power under 0.025.
    assert [point(copies).more_posts["hate"] for copies in (6, 35, 36)] == [60, 10, 0]
    assert "hate needs at least 60 more validation posts" in operating_point_verdict(point(6).as_metrics())
    assert "has a safety margin" in operating_point_verdict(point(36).as_metrics())
    assert "ask for less" in operating_point_verdict(fit([0.9, 0.1], [1, 0], "recall 100%").as_metrics())


def test_a_label_with_no_post_is_named():
    verdict = operating_point_verdict(fit([0.9, 0.1], [0, 0], "recall 0.9").as_metrics())
    assert "could NOT be fitted. No validation post has hate" in verdict


def test_an_unreachable_request_gets_the_nearest_threshold():
    point = fit([0.9, 0.8, 0.7, 0.3, 0.1], [0, 1, 1, 0, 0], "precision 0.95")
    assert not point.met
    assert point.thresholds == pytest.approx({"hate": 0.5})
    assert point.reached["hate"] == pytest.approx(
        {"precision": 2 / 3, "recall": 1, "false_positive_rate": 1 / 3, "flagged": 3}
    )


def test_every_label_of_a_multi_label_model_gets_a_threshold():
    scored = made_up_scored(Task.MULTI_LABEL)
    point = fit_operating_point(scored.probabilities, scored.gold, scored.labels, scored.task, "recall 90%")
    assert point.met
    assert [0.9 <= point.reached[label]["recall"] <= 1 for label in scored.labels] == [True, True]
