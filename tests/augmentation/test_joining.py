import re
from dataclasses import replace
from random import Random

import pytest
from datasets import DatasetDict
from hypothesis import given
from hypothesis import strategies as st

from hftools.augmentation.copies import Augmentation
from hftools.augmentation.joining import BYTES_PER_TOKEN, join_posts
from hftools.augmentation.mentions import group_mentions
from hftools.augmentation.rearranging import rearrange
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.schema import UNKNOWN, Task

TEXTS = [f"post {n} says {'you clown' if n % 4 == 0 else '你好 friend'}." for n in range(4000)]
TARGETS = [int(n % 4 == 0) for n in range(4000)]


@given(st.integers(0, 99), st.sampled_from([32, 128, 512]))
def test_a_joined_post_fits_the_model_and_is_harmful_exactly_when_a_part_is(seed, limit):
    joined, _ = join_posts(TEXTS[:200], TARGETS[:200], 0, 0.1, limit, seed)
    assert {target for _, target in joined} == {0, 1}
    for text, target in joined:
        assert text.count("clown") == target
        assert 0 < len(text.encode()) <= limit * BYTES_PER_TOKEN


def test_joining_loses_no_post_and_adds_little_text():
    joined, replaced = join_posts(TEXTS, TARGETS, 0, 0.2, 128, seed=0)
    learnt = " ".join([*(text for text, _ in joined), *(text for n, text in enumerate(TEXTS) if n not in replaced)])
    assert replaced and not any(TARGETS[index] for index in replaced)
    assert all(text in learnt for text in TEXTS)
    assert len(learnt) < 1.03 * len(" ".join(TEXTS))
    places = [text.index("clown") / len(text) for text, target in joined if target]
    assert min(places) < 0.2 and max(places) > 0.8


@pytest.mark.parametrize(("harmless", "share"), [(2, 0.1), (0, 0)])
def test_nothing_is_joined_without_harmless_posts_or_a_share(harmless, share):
    assert join_posts(TEXTS, TARGETS, harmless, share, 512, seed=0) == ([], set())


@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.MULTI_LABEL, Task.TAGGING])
def test_only_the_training_split_is_rearranged(task):
    corpus = load_corpus(DataArguments(), task)
    rearranged = rearrange(corpus, Augmentation(spanless_share=0.9, joined_share=0.1), 512, seed=0)
    changed = [name for name, sha in rearranged.fingerprints().items() if sha != corpus.fingerprints()[name]]
    assert changed == ["train"]
    assert rearranged.train_posts is corpus.splits["train"]


def test_a_label_that_is_unknown_for_one_part_is_unknown_for_the_whole_unless_another_has_it():
    targets = [[target, UNKNOWN if n % 8 == 1 else 0] for n, target in enumerate(TARGETS)]
    joined, replaced = join_posts(TEXTS, targets, [0, 0], 0.1, 64, seed=0)
    for text, target in joined:
        unknown = any(int(number) % 8 == 1 for number in re.findall(r"\d+", text))
        assert target == [text.count("clown"), UNKNOWN if unknown else 0]
    assert not replaced


def test_labels_that_do_not_say_which_is_harmless_get_a_note():
    corpus = replace(load_corpus(DataArguments(), Task.SINGLE_LABEL), labels=["red", "green"])
    rearranged = rearrange(corpus, Augmentation(joined_share=0.1), 512, seed=0)
    assert rearranged.splits is corpus.splits
    assert "--label_map" in rearranged.notes[-1]


@pytest.mark.parametrize(
    ("labels", "attacks"),
    [(["HOF", "NOT"], 0), (["offensive", "hate", "neither"], 1), (["sexist", "not sexist"], None)],
)
def test_attacks_on_groups_are_added_where_a_label_covers_them(labels, attacks):
    corpus = replace(load_corpus(DataArguments(), Task.SINGLE_LABEL), labels=labels)
    targets = [target for _, target in group_mentions(corpus, 20, Random(0))]
    assert targets == [len(labels) - 1] * 20 + ([] if attacks is None else [attacks] * 10)


def test_an_attack_leaves_the_other_kinds_of_toxicity_unknown():
    corpus = replace(load_corpus(DataArguments(), Task.MULTI_LABEL), labels=["toxic", "threat", "identity_hate"])
    (_, first), *_, (_, last) = group_mentions(corpus, 20, Random(0))
    assert (first, last) == ([0, 0, 0], [1, UNKNOWN, 1])


def test_mentions_of_groups_are_added_to_english_posts_alone():
    corpus = load_corpus(DataArguments(), Task.SINGLE_LABEL)
    train, settings = corpus.splits["train"], Augmentation(mention_share=0.1)
    longer = rearrange(corpus, settings, 512, seed=0)
    assert {row["label"] for row in longer.splits["train"].to_list()[len(train) :]} == {0, 1}
    assert "sentences that name a group, which are model-written" in longer.credit
    german = train.map(lambda row: {"text": "Heute fährt leider kein Zug nach Hamburg oder Bremen"})
    other = replace(corpus, splits=DatasetDict({**corpus.splits, "train": german}))
    assert rearrange(other, settings, 512, seed=0) is other
