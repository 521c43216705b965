import json
import socket

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score as seqeval_f1
from seqeval.scheme import IOB2
from sklearn import metrics as reference

from hftools.data.schema import Task
from hftools.data.spans import split_words, tags_to_spans
from hftools.errors import UserError
from hftools.evaluation.reliability import calibration_error
from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import label_tallies, total_scores
from hftools.tasks import TASKS
from tests.made_up_runs import char_f1, made_up_scored


def span(start, end):
    return {"start": start, "end": end, "label": "HATE"}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_tallied_scores_match_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    assert total_scores(label_tallies(gold, predicted, 4)) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(gold, predicted),
            "macro_f1": reference.f1_score(gold, predicted, average="macro"),
            "weighted_f1": reference.f1_score(gold, predicted, average="weighted"),
        }
    )


@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.MULTI_LABEL])
def test_classification_scores_match_scikit_learn(task):
    scored = made_up_scored(task, skill=1)
    gold, predicted, scores = scored.gold, scored.predicted, scored.measure()
    multi = task is Task.MULTI_LABEL
    assert scores["accuracy"] == pytest.approx(reference.accuracy_score(gold, predicted))
    for average in ("macro", "weighted"):
        assert scores[f"{average}_f1"] == pytest.approx(reference.f1_score(gold, predicted, average=average))
    ranked = scored.probabilities if multi else scored.probabilities[:, 1]
    assert scores["auc"] == pytest.approx(reference.roc_auc_score(gold, ranked))
    per_class = reference.precision_recall_fscore_support(gold, predicted, average=None)
    for name, expected in zip(("precision", "recall", "f1", "support"), per_class, strict=True):
        assert [own[name] for own in scores["per_class"].values()] == pytest.approx(expected)
    confusion = reference.multilabel_confusion_matrix if multi else reference.confusion_matrix
    assert scores["confusion"] == confusion(gold, predicted).tolist()
    constant = np.full_like(gold, 0 if multi else 1)
    assert scores["majority_baseline"]["answer"] == ("no label" if multi else "NOT")
    assert scores["majority_baseline"]["macro_f1"] == pytest.approx(reference.f1_score(gold, constant, average="macro"))


def test_tagger_scores_match_seqeval_and_scikit_learn():
    rng = np.random.default_rng(0)
    text = "one two three four five six"
    pieces = np.array([["O", "O"], ["B-HATE", "O"], ["B-HATE", "I-HATE"], ["O", "B-SELF-HARM"]])
    gold, predicted = (pieces[rng.integers(4, size=(60, 3))].reshape(60, 6).tolist() for _ in range(2))
    spans = [[tags_to_spans(split_words(text), tags) for tags in posts] for posts in (gold, predicted)]
    scores = Scored.measure(Scored(Task.TAGGING, ["HATE", "SELF-HARM"], ["id"] * 60, [text] * 60, *spans))
    assert scores["span_f1"] == pytest.approx(seqeval_f1(gold, predicted, mode="strict", scheme=IOB2))
    assert scores["token_macro_f1"] == pytest.approx(
        reference.f1_score(np.ravel(gold), np.ravel(predicted), average="macro")
    )
    assert scores["char_f1"] == pytest.approx(char_f1(*spans))
    assert scores["baseline"]["char_f1"] == pytest.approx(np.mean([not post for post in spans[0]]))


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [([], [], 1), ([], [span(0, 2)], 0), ([span(0, 2)], [], 0), ([span(0, 4)], [span(2, 4), span(6, 10)], 0.4)],
)
def test_character_f1_follows_semeval(gold, predicted, expected):
    assert char_f1([gold], [predicted]) == pytest.approx(expected)


def test_a_taggers_precision_and_recall_pool_all_posts_and_span_free_posts_are_counted_apart():
    def scores(gold, predicted):
        return Scored(
            Task.TAGGING, ["HATE"], ["id"] * len(gold), ["one two six"] * len(gold), gold, predicted
        ).measure()

    found = scores([[span(0, 7)], [span(0, 3)], [], []], [[span(0, 3)], [span(0, 3)], [span(4, 7)], []])
    expected = {"char_precision": 6 / 9, "char_recall": 6 / 10, "span_precision": 1 / 3, "span_recall": 1 / 2}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert (found["spanless_marked"], found["spanless_posts"]) == (0.5, 2)
    assert "spanless_marked" not in scores([[span(0, 3)]], [[]])


def test_calibration_error_weighs_each_bin_by_its_count():
    probabilities, correct = np.array([1.0, 1.0, 1.0, 0.55]), np.array([True, True, False, True])
    assert calibration_error(probabilities, correct) == pytest.approx(0.75 / 3 + 0.25 * 0.45)


@pytest.mark.parametrize(
    "scored",
    [
        Scored(Task.SINGLE_LABEL, ["a", "b"], ["1"], ["x"], [0], [0], np.array([[0.9, 0.1]])),
        Scored(Task.SINGLE_LABEL, ["a", "b"], ["1", "2"], ["x", "y"], [0, 1], [0, 0], np.full((2, 2), np.nan)),
        Scored(Task.MULTI_LABEL, ["a", "b"], ["1"], ["x"], [[0, 0]], [[0, 0]], np.array([[0.1, 0.1]])),
        Scored(Task.TAGGING, ["HATE"], ["1"], [""], [[]], [[]]),
    ],
)
def test_degenerate_splits_give_valid_json_without_the_network(scored, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a metric used the network"))
    scores = scored.measure()
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores
    assert scores.get("auc") is None


def test_an_empty_split_is_refused():
    with pytest.raises(UserError, match="at least one"):
        Scored.measure(Scored(Task.SINGLE_LABEL, ["a", "b"], [], [], [], []))


@pytest.mark.parametrize("task", TASKS)
def test_saved_predictions_come_back_without_posts(task, tmp_path):
    scored = made_up_scored(task)
    scored.save(tmp_path / "saved.json")
    loaded = Scored.load(tmp_path / "saved.json")
    assert "dimwit" not in (tmp_path / "saved.json").read_text()
    assert (loaded.task, loaded.ids, loaded.digests) == (task, scored.ids, scored.digests)
    assert list(map(str, loaded.predicted)) == list(map(str, scored.predicted))


def test_the_text_of_predicted_spans_is_not_saved(tmp_path):
    found = {**span(0, 6), "text": "dimwit", "score": 0.9}
    Scored(Task.TAGGING, ["HATE"], ["1"], ["dimwit"], [[]], [[found]]).save(tmp_path / "saved.json")
    assert "dimwit" not in (tmp_path / "saved.json").read_text()
