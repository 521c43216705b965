from dataclasses import replace

import numpy as np
from datasets import Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import UNKNOWN, Task
from hftools.inference.predictors import Classifier
from hftools.workflows import weak_labels
from hftools.workflows.weak_labels import TAUGHT, fill_unknown_labels, implied

LABELS = ["toxic", "hate", "insult", "threat", "obscene", "target_race"]
U = UNKNOWN


@given(st.lists(st.sampled_from([0, 1, U]), min_size=6, max_size=6))
def test_implications_change_no_known_label_and_are_complete(row):
    given = np.array([row])
    filled = implied(given, LABELS)
    assert (filled == given)[given != U].all()
    assert (implied(filled, LABELS) == filled).all()


def test_the_teacher_fills_only_what_it_is_sure_of_and_no_test_post(monkeypatch):
    def score(texts):
        return np.array([[0.9 if "Muslims" in text or "clown" in text else 0.05, 0.5, 0, 0] for text in texts])

    monkeypatch.setattr(weak_labels, "load", lambda name: Classifier(Task.MULTI_LABEL, TAUGHT, score, {}))
    given = [[U, 0, U, U, 1, U], [U, 0, U, U, U, U], [U, 1, U, U, U, U]]
    posts = Dataset.from_dict({"text": ["you clown", "Muslims pray", "go home"], "labels": given})
    splits = DatasetDict(dict.fromkeys(["train", "validation", "test"], posts))
    corpus = replace(load_corpus(DataArguments(), Task.MULTI_LABEL), labels=LABELS, splits=splits)
    assert fill_unknown_labels(corpus) is corpus
    filled = fill_unknown_labels(replace(corpus, name="ours.csv + english_mix"))
    assert filled.splits["train"]["labels"][:] == [[1, 0, U, 0, 1, 0], [0, 0, U, 0, 0, 0], [1, 1, U, 0, 0, U]]
    assert filled.splits["test"]["labels"][:] == given
    assert "model-labelled" in filled.notes[-1]


def test_the_mix_trains_on_no_held_out_post_and_knows_every_label_both_ways(real_data):
    mix = load_corpus(DataArguments(dataset="english_mix"), Task.MULTI_LABEL)
    train, validation, test = (mix.splits[name][:] for name in ("train", "validation", "test"))
    assert not set(train["text"]) & {*validation["text"], *test["text"]}
    targets = np.array(train["labels"])
    assert targets.shape[1] == 11
    assert min((targets == 1).sum(0).min(), (targets == 0).sum(0).min()) > 100
