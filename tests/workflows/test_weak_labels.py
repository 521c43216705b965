from dataclasses import replace

import numpy as np
import pytest
from datasets import Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st

import hftools
from hftools.augmentation.written_posts import written_posts
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.known import KNOWN
from hftools.data.schema import UNKNOWN, Task
from hftools.inference.predictors import Classifier
from hftools.workflows import weak_labels
from hftools.workflows.moderation import complete_mix
from hftools.workflows.weak_labels import TAUGHT, fill_unknown_labels, implied

LABELS = ["toxic", "hate", "insult", "threat", "obscene"]
LABELS += [f"target_{kind}" for kind in ("race", "religion", "gender", "sexuality", "origin", "disability")]
U = UNKNOWN


@given(st.lists(st.sampled_from([0, 1, U]), min_size=11, max_size=11))
def test_implications_change_no_known_label_and_are_complete(row):
    given = np.array([row])
    filled = implied(given, LABELS)
    assert (filled == given)[given != U].all()
    assert (implied(filled, LABELS) == filled).all()


@pytest.fixture
def teacher(monkeypatch):
    def score(texts):
        return np.array([[0.9 if "Muslims" in text or "clown" in text else 0.05, 0.4, 0, 0] for text in texts])

    monkeypatch.setattr(weak_labels, "load", lambda name: Classifier(Task.MULTI_LABEL, TAUGHT, score, {}))
    monkeypatch.setattr(weak_labels, "_TEACHER_SCORES", {})


def mix_of(texts, given, source="olid"):
    posts = Dataset.from_dict({"id": texts, "text": texts, "labels": given, "source": [source] * len(texts)})
    splits = DatasetDict(dict.fromkeys(["train", "validation", "test"], posts))
    return replace(
        load_corpus(DataArguments(), Task.MULTI_LABEL), labels=LABELS, splits=splits, sources=[KNOWN["olid"]]
    )


def test_the_teacher_sees_no_group_and_labels_no_test_post(teacher):
    given = [[U, 0, U, U, 1] + [U] * 6, [U, 0] + [U] * 9, [U, 1] + [U] * 9]
    filled = fill_unknown_labels(mix_of(["you clown", "Muslims pray", "go home"], given))
    train, validation, test = (np.array(split["labels"][:]) for split in filled.splits.values())
    assert train[:, :5].tolist() == [[0.9, 0, 0.4, 0, 1], [0.05, 0, 0.4, 0, 0], [1, 1, 0.4, 0, 0]]
    assert validation[:, :5].tolist() == [[1, 0, 0, 0, 1], [0, 0, 0, 0, 0], [U, 1, U, U, U]]
    assert validation[:, 5].tolist() == [0, U, U]
    assert test.tolist() == given
    assert "model-labelled" in filled.credit


@pytest.mark.parametrize(
    ("text", "hate", "targets"),
    [
        ("those men are refugees", 1, [0, 0, 0, 0, 1, 0]),
        ("Muslim women", 1, [0, U, U, 0, 0, 0]),
        ("go home", 1, [U] * 6),
        ("refugees", 0, [0] * 6),
    ],
)
def test_a_hateful_post_that_names_one_kind_of_group_targets_it(teacher, text, hate, targets):
    filled = fill_unknown_labels(mix_of([text], [[U, hate] + [U] * 9]))
    assert filled.splits["train"]["labels"][0][5:] == targets


def test_a_harmless_post_that_the_teacher_flags_is_repeated_in_training_alone(teacher):
    filled = fill_unknown_labels(mix_of(["a clown came to the party", "hello"], [[0] * 11] * 2))
    assert filled.splits["train"]["text"][:].count("a clown came to the party") == 5
    assert [len(split) for split in filled.splits.values()] == [6, 2, 2]


def test_the_teacher_reads_a_long_post_only_if_its_toxicity_is_unknown(teacher):
    given = [[1] + [U] * 10, [U, 0] + [U] * 9]
    filled = fill_unknown_labels(mix_of(["you clown " * 30, "what a clown " * 30], given))
    assert [row[:3] for row in filled.splits["train"]["labels"]] == [[1, U, U], [0.9, 0, 0.4]]


def test_a_communitys_own_validation_labels_all_count(teacher):
    given = [[1] * 11, [1] * 11, [0] * 11]
    filled = fill_unknown_labels(mix_of(["a", "b", "c"], given, source="ours.csv"))
    assert filled.splits["validation"]["labels"][:] == given


def test_only_our_mix_gets_written_posts_and_none_that_is_held_out(teacher):
    written = dict(written_posts(seed=0))
    held_out = next(iter(written))
    corpus = mix_of([held_out], [[0] * 11])
    assert complete_mix(corpus) is corpus
    train = complete_mix(replace(corpus, name="ours.csv + english_mix")).splits["train"].to_list()[1:]
    assert len(train) > 3000 and held_out not in [row["text"] for row in train]
    for row in train:
        named = Task.MULTI_LABEL.to_named(row["labels"], LABELS)
        assert [name for name in named if not name.startswith("target_")] == written[row["text"]]
    aimed = [row["labels"][5:] for row in train if row["labels"][1] == 1 and "Muslims" in row["text"]]
    assert aimed and all(targets == [0, 1, 0, 0, 0, 0] for targets in aimed)


def test_the_mix_trains_on_no_held_out_post_and_knows_every_label_both_ways(real_data):
    mix = load_corpus(DataArguments(dataset="english_mix"), Task.MULTI_LABEL)
    train, validation, test = (mix.splits[name][:] for name in ("train", "validation", "test"))
    assert not set(train["text"]) & {*validation["text"], *test["text"]}
    targets = np.array(train["labels"])
    assert targets.shape[1] == 11
    assert min((targets == 1).sum(0).min(), (targets == 0).sum(0).min()) > 100


@pytest.fixture
def small_mix(real_data, monkeypatch):
    sources = [source | {"cap": 100, "held_out_cap": 100} for source in KNOWN["english_mix"].sources]
    monkeypatch.setitem(KNOWN, "english_mix", replace(KNOWN["english_mix"], sources=sources))


def test_the_recipe_trains_a_pair_on_the_mix_and_a_communitys_posts(small_mix, teacher, tiny_encoder, tmp_path):
    rows = [f"post number {number} of ours,{'kept' if number % 3 else 'removed'}" for number in range(60)]
    (tmp_path / "ours.csv").write_text("\n".join(["text,label", *rows]))
    run = hftools.train(
        "moderation",
        tmp_path / "ours.csv",
        dataset="english_mix",
        label_map="ours.csv:removed=toxic,ours.csv:kept=not_toxic",
        model=tiny_encoder,
        tagger_model="bilstm",
        max_train_samples=600,
        max_steps=2,
        output_dir=tmp_path / "run",
    )
    assert run.metrics["labels"] == LABELS
    assert run.metrics["test"]["by_source"]["ours.csv"]["per_class"]["toxic"]["support"] == 4
    assert "spans" in run.predict("hello")[0]
    card = (run.path / "README.md").read_text()
    assert all(words in card for words in ("Kirk et al", "CC0", "model-labelled", "## Audit", "`spans/`"))


def test_every_source_of_the_mix_can_be_downloaded():
    assert [source["dataset"] for source in KNOWN["english_mix"].sources if not KNOWN[source["dataset"]].url] == []
