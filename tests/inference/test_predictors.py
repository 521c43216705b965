import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

import hftools
from hftools.data.schema import Task
from hftools.inference.network import Network, Signature
from hftools.inference.predictors import predictor_for
from tests.tiny import tiny_tokenizer

TOKENIZER = tiny_tokenizer("bert")
INSULT = TOKENIZER.convert_tokens_to_ids("idiot")
HARMLESS = "have a good day . " * 400


class SpotsTheInsult:
    """A runtime whose first output rises with the insult."""

    tokens_per_batch = 100

    def __init__(self, per_token):
        self.per_token = per_token

    def run(self, batches):
        for ids, _ in batches:
            found = ids == INSULT if self.per_token else (ids == INSULT).any(1)
            yield np.stack([found * 6.0 - 3, np.full(found.shape, -1.0)], -1)


def spotter(task, outputs):
    signature = Signature(task, outputs, pad_id=1, limit=32, window=16, thresholds={}, split_special_tokens=False)
    return predictor_for(Network(signature, TOKENIZER.backend_tokenizer, SpotsTheInsult(task is Task.TAGGING)))


@pytest.mark.parametrize("labels", [["HOF", "NOT"], ["remove", "keep it"]])
def test_a_long_post_is_as_harmful_as_its_worst_part(labels):
    posts = [HARMLESS + "idiot", "", HARMLESS, "idiot " + HARMLESS, f"{HARMLESS} idiot {HARMLESS}", "idiot"]
    answers = [row["prediction"] for row in spotter(Task.SINGLE_LABEL, labels).predict(posts)]
    assert answers == [labels[index] for index in (0, 1, 1, 0, 0, 0)]


def test_one_doubtful_window_among_many_near_misses_is_no_alarm():
    worst = partial(Task.SINGLE_LABEL.worst_window, harmless=lambda: 1)
    near_misses = [[-1.0, 0.0]] * 500
    assert worst(np.array([[0.5, 0.0], [-6.0, 0.0]])).argmax() == 0
    assert worst(np.array([[0.5, 0.0], *near_misses])).argmax() == 1
    assert worst(np.array([[1.5, 0.0], *near_misses])).argmax() == 0


def test_each_of_several_labels_is_found_anywhere():
    rows = spotter(Task.MULTI_LABEL, ["insult", "threat"]).predict([HARMLESS, HARMLESS + "idiot"])
    assert [row["prediction"] for row in rows] == [[], ["insult"]]


@given(st.lists(st.sampled_from(["idiot", "good", "😂", "cafe\u0301", "\u200b", "&amp;", "\n"]), max_size=150))
def test_every_insult_is_marked_where_it_stands_however_long_the_post(words):
    [row] = spotter(Task.TAGGING, ["B-HATE", "O"]).predict([" ".join(words)])
    assert [span["text"] for span in row["spans"]] == ["idiot"] * words.count("idiot")


def test_a_threshold_overrules_the_largest_probability():
    probabilities = np.array([[0.3, 0.5, 0.2], [0.1, 0.2, 0.7], [0.6, 0.1, 0.3]])
    assert Task.SINGLE_LABEL.decide(probabilities, "abc", {"a": 0.3}).tolist() == [0, 2, 0]
    assert Task.SINGLE_LABEL.decide(probabilities, "abc", {"a": 0.9}).tolist() == [1, 2, 2]


def test_order_and_company_change_no_answer(tiny_encoder):
    classifier = hftools.load(tiny_encoder, fp32=True)
    posts = ["what a clown", "", HARMLESS, "thanks a lot for all of the help", "no"]
    alone = np.concatenate([classifier.probabilities(post) for post in posts])
    np.testing.assert_allclose(classifier.probabilities(iter(posts)), alone, atol=1e-5)
    assert classifier.predict([]) == []
    with pytest.raises(hftools.UserError, match="string"):
        classifier.predict(["fine", None])


@pytest.mark.parametrize("table", [pd.DataFrame, Dataset.from_dict, dict])
@pytest.mark.parametrize(("task", "outputs"), [(Task.SINGLE_LABEL, ["HOF", "NOT"]), (Task.TAGGING, ["B-HATE", "O"])])
def test_a_table_is_refused_and_its_column_is_scored(table, task, outputs):
    predictor, posts = spotter(task, outputs), ["good day", "idiot", "good"]
    data = table({"text": posts})
    with pytest.raises(hftools.UserError, match="Pass its column"):
        predictor.predict(data)
    assert predictor.predict(data["text"]) == predictor.predict(posts)
    assert predictor.predict(pd.Series(posts, index=["columns", 7, 0])) == predictor.predict(posts)


def test_what_is_not_a_classifier_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(hftools.UserError, match=r"no config\.json"):
        hftools.load(tmp_path)
    AutoModel.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    with pytest.raises(hftools.UserError, match="no such head"):
        hftools.load(tmp_path)


def test_a_model_saved_without_its_tokenizer_is_refused(tiny_encoder, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_encoder / name, tmp_path)
    with pytest.raises(hftools.UserError, match="tokenizer"):
        hftools.load(tmp_path)


def test_other_peoples_code_is_not_run_unasked(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "theirs", "auto_map": {"AutoConfig": "code.Config"}}')
    (tmp_path / "code.py").write_text("raise SystemExit('it ran')")
    with pytest.raises(hftools.UserError, match="--trust_remote_code"):
        hftools.load(tmp_path)
