import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from datasets import Dataset, DatasetDict
from hypothesis import given
from hypothesis import strategies as st

from hftools.augmentation import wordnet
from hftools.augmentation.copies import METHODS, WORD_METHODS, Augmentation, augment, vary
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus, without_posts
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.tasks import TASKS

POST = "Honestly @Bob I don't think black people are never welcome, the movie is not large https://example.com/car"


def require_wordnet(methods):
    if {"synonym", "insert"} & set(methods):
        try:
            wordnet.find_wordnet()
        except UserError as error:
            pytest.skip(str(error))


@pytest.fixture(scope="module")
def corpora():
    return {task: load_corpus(DataArguments(), task) for task in TASKS}


def added_rows(corpus, seed=0, **settings):
    return augment(corpus, Augmentation(**settings), seed).splits["train"].to_list()[len(corpus.splits["train"]) :]


def with_sources(corpus, rows, method):
    originals = {row["id"]: row for row in corpus.splits["train"]}
    return [(originals[row["id"].split(f"-{method}-")[0]], row) for row in rows if f"-{method}-" in row["id"]]


@pytest.mark.parametrize("method", WORD_METHODS)
def test_word_edits_spare_what_a_label_hangs_on(method):
    require_wordnet([method])
    for variant in vary([POST] * 50, [method], seed=0):
        assert variant != POST or method == "swap"
        for kept in ["@Bob I don't", "black people are never", "is not", "https://example.com/car"]:
            assert kept in variant


def test_synonyms_are_wordnets():
    require_wordnet(["synonym"])
    assert "Automobile!" in vary(["Car!"] * 40, ["synonym"], seed=0)
    assert wordnet.synonyms("crap") == wordnet.synonyms("qzx") == ()


def test_missing_wordnet_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path)
    with pytest.raises(UserError, match="wordnet-base"):
        wordnet.find_wordnet()


@given(st.lists(st.text(), max_size=4), st.sampled_from(["swap", "delete", "disguise", "identity"]))
def test_any_text_has_a_variant_and_none_is_emptied(texts, method):
    for text, variant in zip(texts, vary(texts, [method], seed=0), strict=True):
        assert variant.strip() or not text.strip()


def test_it_is_seeded_and_leaves_global_generators_alone(corpora):
    require_wordnet(METHODS)
    before = random.getstate(), np.random.get_state()[1].tolist()
    first, again, other = (
        added_rows(corpora[Task.SINGLE_LABEL], seed, augment=",".join(METHODS)) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@pytest.mark.parametrize("task", TASKS)
def test_only_training_grows_and_the_note_counts_it(corpora, task):
    corpus = corpora[task]
    grown = augment(corpus, Augmentation("delete,disguise,identity"), seed=0)
    before, after = corpus.fingerprints(), grown.fingerprints()
    assert [name for name in before if before[name] != after[name]] == ["train"]
    assert f"added {len(grown.splits['train']) - len(corpus.splits['train'])} " in grown.notes[-1]
    assert len(set(grown.splits["train"]["id"])) == len(grown.splits["train"])


@pytest.mark.parametrize("share", [0.3, 2.5])
def test_the_share_is_copies_for_each_post(corpora, share):
    corpus = corpora[Task.SINGLE_LABEL]
    copies = len(added_rows(corpus, augment="disguise", augment_share=share))
    assert copies / len(corpus.splits["train"]) == pytest.approx(share, rel=0.2)


def test_minority_only_holds_for_word_edits_but_not_for_disguises(corpora):
    corpus = corpora[Task.SINGLE_LABEL]
    [_, (smaller, _)] = Counter(corpus.splits["train"]["label"]).most_common()
    rows = added_rows(corpus, augment="delete,disguise", augment_minority_only=True)
    assert {row["label"] for _, row in with_sources(corpus, rows, "delete")} == {smaller}
    assert {row["label"] for _, row in with_sources(corpus, rows, "disguise")} == {0, 1}


@pytest.mark.parametrize("task", TASKS)
def test_swaps_keep_their_labels_and_new_sentences_are_of_both_kinds(corpora, task):
    corpus = corpora[task]
    rows = added_rows(corpus, augment="identity")
    swaps = with_sources(corpus, rows, "identity")
    written = [row[task.column] for row in rows if "-mention-" in row["id"]]
    assert swaps
    if task is Task.SINGLE_LABEL:
        assert all(source["label"] == row["label"] for source, row in swaps)
        assert {corpus.labels[label] for label in written} == {"NOT", "HOF"}
    else:
        assert all(any(source[task.column]) == any(row[task.column]) for source, row in swaps)
        assert {1 in target for target in written} == {False, task is Task.MULTI_LABEL}


@pytest.mark.parametrize("method", METHODS)
def test_spans_stay_on_their_words(corpora, method):
    require_wordnet([method])
    # Only the span's words are in capitals, and they are words that no method but a disguise touches.
    text = "those women drive a large car, YOU and YOU, said the quiet men in the movie"
    spans = [{"start": start, "end": start + 3, "label": "HATE"} for start in (text.find("YOU"), text.rfind("YOU"))]
    corpus = corpora[Task.TAGGING]
    train = Dataset.from_list([{"id": "1", "text": text, "spans": spans}])
    corpus = replace(corpus, splits=DatasetDict({**corpus.splits, "train": train}))
    copies = with_sources(corpus, added_rows(corpus, augment=method, augment_share=20), method)
    assert len(copies) > 3
    for _, row in copies:
        assert [row["text"][span["start"] : span["end"]] for span in row["spans"]] == ["YOU", "YOU"]


def test_a_copy_that_equals_a_held_out_post_is_left_out(corpora):
    corpus = corpora[Task.SINGLE_LABEL]
    texts = {"train": "red green blue", "validation": "Red  green", "test": "green blue"}
    splits = {name: Dataset.from_list([{"id": name, "text": text, "label": 0}]) for name, text in texts.items()}
    rows = added_rows(replace(corpus, splits=DatasetDict(splits)), augment="delete", augment_share=20)
    assert [row["text"] for row in rows] == ["red blue"]


def test_no_methods_change_nothing(corpora):
    assert augment(corpora[Task.TAGGING], Augmentation("none"), seed=0) is corpora[Task.TAGGING]


@pytest.mark.parametrize("settings", [{"augment": "synonyms"}, {"augment_share": -1}, {"augment_share": float("nan")}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(UserError, match="--augment"):
        Augmentation(**settings)


def test_identity_needs_a_harmless_label(corpora):
    with pytest.raises(UserError, match="label_map"):
        added_rows(replace(corpora[Task.SINGLE_LABEL], labels=["red", "blue"]), augment="identity")


def test_a_fraction_of_copies_goes_mostly_to_short_posts(corpora):
    corpus = corpora[Task.SINGLE_LABEL]
    texts = [f"post number {n}" + " with many more words" * 20 * (n % 2) for n in range(400)]
    train = Dataset.from_list([corpus.splits["train"][0] | {"id": str(len(text)), "text": text} for text in texts])
    corpus = replace(corpus, splits=DatasetDict({**corpus.splits, "train": train}))
    lengths = [int(row["id"].split("-")[0]) for row in added_rows(corpus, augment="disguise", augment_share=0.25)]
    assert 0 < sum(length > 400 for length in lengths) < len(lengths) / 4


def test_no_copy_equals_a_case_that_is_kept_out_of_training(corpora):
    corpus = corpora[Task.SINGLE_LABEL]
    case = added_rows(corpus, augment="identity")[0]["text"]
    assert case not in [row["text"] for row in added_rows(without_posts(corpus, [case], "a suite"), augment="identity")]
