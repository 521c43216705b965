"""Whatever a model says of an unknown label changes nothing."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hftools.data.schema import UNKNOWN, Task
from hftools.evaluation.doubts import disagreements
from hftools.evaluation.operating_points import fit_operating_point
from hftools.evaluation.scoring import Scored

TASK, LABELS = Task.MULTI_LABEL, ["insult", "threat", "unjudged"]


def posts(seed):
    """Gold labels, and two tables of logits that differ only where those are unknown."""
    rng = np.random.default_rng(seed)
    gold = (rng.random((80, 3)) < 0.3).astype(int)
    logits = 2 * gold - 1 + rng.normal(size=gold.shape)
    gold[rng.random(gold.shape) < [0, 0.5, 1]] = UNKNOWN
    return gold, logits, np.where(gold == UNKNOWN, rng.normal(size=gold.shape) * 5, logits)


def scored(gold, logits, labels=LABELS):
    probabilities, names = TASK.probabilities(logits), list(map(str, range(len(gold))))
    return Scored(TASK, labels, names, names, gold, TASK.decide(probabilities, labels), probabilities)


@given(st.integers(0, 999))
def test_it_gets_no_gradient(seed):
    gold, logits, _ = map(torch.tensor, posts(seed))
    weights = torch.tensor(TASK.class_weights(gold.tolist(), 0.5))
    TASK.loss(logits.requires_grad_(), gold, weights, smoothing=0.1).backward()
    assert ((logits.grad == 0) == (gold == UNKNOWN)).all()


def test_it_is_no_negative_in_the_class_weights():
    assert TASK.class_weights([[1], [0], [0], [UNKNOWN], [UNKNOWN]], 1) == [2]


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_it_moves_no_calibration_score_threshold_or_doubt(seed):
    gold, *both = posts(seed)

    def findings(logits):
        validation, answers = TASK.validate(logits, gold, LABELS, can_shift=True), scored(gold, logits)
        point = fit_operating_point(answers.probabilities, gold, LABELS, TASK, "precision 0.8")
        return (
            np.array(validation.calibration).tolist(),
            validation.scores,
            answers.measure(),
            point,
            disagreements(answers),
        )

    assert findings(both[0]) == findings(both[1])


def test_a_labels_scores_are_those_of_the_posts_where_it_is_known():
    gold, logits, _ = posts(0)
    known = gold[:, 1] != UNKNOWN
    whole, alone = scored(gold, logits).measure(), scored(gold[known, 1:2], logits[known, 1:2], ["threat"]).measure()
    assert whole["per_class"]["threat"] == pytest.approx(alone["per_class"]["threat"])
    assert whole["per_class"]["unjudged"] == {**dict.fromkeys(["precision", "recall", "f1", "auc"]), "support": 0}
    assert whole["confusion"][1:] == [alone["confusion"][0], [[0, 0], [0, 0]]]
