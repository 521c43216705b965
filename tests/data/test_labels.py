import pytest

from hftools.data.duplicates import duplicate_key
from hftools.data.labels import harmless_label, label_names, match_label


@pytest.mark.parametrize(
    "labels",
    [
        ["HOF", "NOT"],
        ["HATE", "OFFN", "NONE"],
        ["hate", "offensive", "neither"],
        ["hateful", "non-hateful"],
        ["LABEL_1", "LABEL_0"],
        ["is_rude", "not_is_rude"],
        ["not_clean", "clean"],
        ["OFFENSE", "OTHER"],
    ],
)
def test_the_harmless_label_is_found_by_name(labels):
    assert harmless_label(labels) == labels[-1]


def test_no_harmless_label_is_invented():
    assert harmless_label(["toxic", "insult", "notable"]) is None
    assert harmless_label(["racism", "sexism", "other"]) is None


def test_spellings_match_and_signs_do_not():
    assert [match_label(name, ["HOF", "nothate", "1"]) for name in ("hof ", "Not Hate", "-1")] == [
        "HOF",
        "nothate",
        None,
    ]


def test_label_names_take_the_commonest_spelling_in_a_fixed_order():
    assert label_names(["not", "NOT", "hof", "NOT", "HOF"]) == ["HOF", "NOT"]
    assert label_names(["10", "2", "1"]) == ["1", "2", "10"]


def test_retweets_and_respellings_are_duplicates_and_other_emoji_are_not():
    assert duplicate_key("RT @ann: You  ＦＯ\u200bOL &amp; co! https://t.co/x") == duplicate_key("you fool & co")
    assert duplicate_key("well 😀") != duplicate_key("well 🤮")
    assert duplicate_key("काम") != duplicate_key("कम")
