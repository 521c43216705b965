from itertools import islice
from random import Random

import pytest

from hftools.augmentation.counterfactuals import harmless_sentences
from hftools.augmentation.identities import GROUPS, find_mentions, swap_group

NAMED = {group.name: group for group in GROUPS}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Black women and MUSLIMS", ["black people", "women", "Muslims"]),
        ("a book on Judaism", ["Jews"]),
        ("black coffee, an old car, a blind spot, the human menu", []),
        ("@women https://example.com/muslims", []),
    ],
)
def test_mentions(text, expected):
    assert [mention.group.name for mention in find_mentions(text)] == expected


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("Muslims met a Muslim who cooks", "autistic people", "Autistic people met an autistic person who cooks"),
        ("A Muslim doctor and two women", "Jews", "A Jewish doctor and two women"),
        ("MUSLIMS and muslims", "Sikhs", "SIKHS and sikhs"),
    ],
)
def test_a_swap_keeps_the_grammar(text, new, expected):
    assert swap_group(text, NAMED["Muslims"], NAMED[new]) == expected


def test_every_group_is_found_by_its_own_names():
    for group in GROUPS:
        for text in (group.name, f"a {group.singular}", f"{group.adjective} friends", *group.other_terms):
            assert [mention.group for mention in find_mentions(text)] == [group]


def test_harmless_sentences_are_varied_and_cover_every_group():
    sentences = list(islice(harmless_sentences(Random(0)), 2000))
    assert len(set(sentences[:200])) == 200
    assert {mention.group for sentence in sentences for mention in find_mentions(sentence)} == set(GROUPS)
