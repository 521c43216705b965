from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.augmentation.disguises import DISGUISES, WORD_DISGUISES

POST = "@someone you are an idiot &amp; https://example.com/page"


@pytest.mark.parametrize("name", WORD_DISGUISES)
@given(seed=st.integers())
def test_only_the_content_word_is_disguised(name, seed):
    disguised = DISGUISES[name](POST, Random(seed))
    assert disguised != POST
    assert disguised.startswith("@someone you are an ")
    assert disguised.endswith(" &amp; https://example.com/page")


def test_padding_keeps_the_post_whole():
    padded = DISGUISES["padding"](POST, Random(0))
    assert POST in padded
    assert len(padded) > len(POST)


@pytest.mark.parametrize("name", DISGUISES)
@given(text=st.text())
def test_any_text_is_disguised_the_same_way_by_the_same_seed(name, text):
    assert DISGUISES[name](text, Random(1)) == DISGUISES[name](text, Random(1))
