import numpy as np
import pytest

from hftools.audit.detector import Detector, choose_hateful
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.inference.predictors import Classifier

DAVIDSON = ["hate", "offensive", "neither"]


def detector(task=Task.SINGLE_LABEL, hateful_labels=None, **thresholds):
    classifier = Classifier(task, DAVIDSON, lambda texts: np.array([[0.2, 0.45, 0.35]]), thresholds)
    return Detector(classifier, hateful_labels)


@pytest.mark.parametrize(
    "labels",
    [["HOF", "NOT"], ["hate", "nothate"], DAVIDSON, ["LABEL_1", "LABEL_0"], ["hateful", "non-hateful"], ["toxic"]],
)
def test_the_one_sensible_reading_is_inferred(labels):
    assert choose_hateful(labels, None, "--flag") == labels[:1]


@pytest.mark.parametrize("labels", [["toxic", "insult", "identity_hate"], ["a", "b"], ["racism", "sexism", "none"]])
def test_doubt_is_refused(labels):
    with pytest.raises(UserError, match="Name them with --flag"):
        choose_hateful(labels, None, "--flag")


@pytest.mark.parametrize("request_", ["hat", "hate,offensive,neither"])
def test_a_request_must_name_some_labels_and_not_all(request_):
    with pytest.raises(UserError, match="hate, offensive, neither"):
        detector(hateful_labels=request_)


def test_exclusive_labels_add_up_and_overlapping_ones_take_the_highest():
    assert detector(Task.SINGLE_LABEL, "hate, Offensive").judge(["a"]) == (pytest.approx([0.65]), [True])
    assert detector(Task.MULTI_LABEL, "hate,offensive").judge(["a"]) == ([0.45], [False])


def test_a_saved_operating_point_decides_what_is_flagged():
    assert not detector().judge(["a"]).flagged[0]
    assert detector(hate=0.15).judge(["a"]).flagged[0]
