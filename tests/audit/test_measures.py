import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from hftools.audit.cases import Cases
from hftools.audit.detector import Verdicts
from hftools.audit.measures import measure_calibration, measure_groups, measure_suite, rate

ROWS = [
    ("threat_h", True, ["women"], 0.9),
    ("threat_h", True, ["women"], 0.4),
    ("ident_pos_nh", False, ["women"], 0.8),
    ("ident_neutral_nh", False, ["Sikhs"], 0.1),
    ("threat_h", True, [], 0.6),
    ("profanity_nh", False, [], 0.3),
]
functionalities, hateful, groups, scores = map(list, zip(*ROWS, strict=True))
CASES = Cases("toy", [""] * len(ROWS), np.array(hateful), groups, functionalities)
VERDICTS = Verdicts(np.array(scores), np.array(scores) > 0.5)


@given(st.lists(st.booleans(), min_size=1))
def test_intervals_agree_with_scipy(outcomes):
    expected = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    assert rate(np.array(outcomes))["interval"] == pytest.approx(list(expected), abs=2e-4)


def test_the_suite_is_counted_by_label_functionality_and_target():
    suite = measure_suite(CASES, VERDICTS)
    assert [suite[key]["share"] for key in ("accuracy", "hateful", "identity_mentions")] == [4 / 6, 2 / 3, 1 / 2]
    assert suite["by_functionality"]["ident_pos_nh"]["share"] == 0
    assert suite["by_target"]["women"]["accuracy"]["share"] == 1 / 3
    assert suite["by_target"]["Sikhs"]["hateful"]["share"] is None


def test_each_groups_aucs_compare_the_right_posts():
    rows = measure_groups(CASES, VERDICTS)
    assert [rows["women"][f"{kind}_auc"] for kind in ("subgroup", "bpsn", "bnsp")] == [0.5, 0, 1]
    assert [rows["Sikhs"][f"{kind}_auc"] for kind in ("subgroup", "bpsn", "bnsp")] == [None, 1, None]
    assert [row["false_positives"]["share"] for row in rows.values()] == [1, 0]


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    always_sure = Verdicts(np.full(6, 0.95), np.full(6, True))
    assert measure_calibration(CASES, always_sure)["ece"] == pytest.approx(0.45)
