from fractions import Fraction

import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.models.baselines import Baseline, fit_baseline, majority
from hftools.tokenization.normalizer import Cleaning
from tests.models.toys import toy_corpus


@pytest.mark.filterwarnings("ignore:Label not 2")
@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("tfidf-knn", Task.MULTI_LABEL),
        ("tfidf-forest", Task.SINGLE_LABEL),
        ("tfidf-vote", Task.SINGLE_LABEL),
        ("tfidf-vote", Task.MULTI_LABEL),
    ],
)
def test_a_baseline_learns_and_reloads_exactly(name, task, tmp_path):
    corpus = toy_corpus(task)
    train = corpus.splits["train"][:]
    baseline = fit_baseline(name, Cleaning(stem=True), corpus, seed=0)
    probabilities = baseline.probabilities(train["text"])
    predicted = probabilities >= 0.5 if task == Task.MULTI_LABEL else probabilities.argmax(1)
    assert (predicted == np.array(train[task.column])).mean() > 0.95
    assert np.array_equal(baseline.probabilities(["idiot talks"]), baseline.probabilities(["IDIOT talking"]))

    baseline.save(tmp_path)
    loaded, texts = Baseline.load(tmp_path), ["", "you idiot " * 3000, "unseen &amp; clown"]
    assert (loaded.task, loaded.labels) == (task, corpus.labels)
    assert np.array_equal(loaded.probabilities(texts), baseline.probabilities(texts))
    assert loaded.probabilities([]).shape == (0, 3)


@given(arrays(float, (3, 1, 3), elements=st.floats(0.01, 1)))
def test_the_majority_always_wins(weights):
    opinions = weights / weights.sum(-1, keepdims=True)
    votes, shares = np.bincount(opinions.argmax(-1).ravel(), minlength=3), majority(opinions, Task.SINGLE_LABEL, "abc")
    assert votes[shares.argmax()] == votes.max()
    assert shares.sum() == pytest.approx(1)
    assert np.array_equal(majority(weights, Task.MULTI_LABEL, "abc") >= 0.5, (weights >= 0.5).sum(0) >= 2)


def test_a_file_with_other_types_is_refused(tmp_path):
    skops.io.dump({"estimators": Fraction}, tmp_path / "model.skops")
    with pytest.raises(UserError, match="not a model that hftools saved"):
        Baseline.load(tmp_path)
