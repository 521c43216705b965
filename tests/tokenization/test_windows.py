import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.errors import UserError
from hftools.tokenization.windows import Windower, group_by_length
from tests.tiny import tiny_tokenizer

TOKENIZER = tiny_tokenizer("bert").backend_tokenizer


@given(st.integers(0, 200), st.integers(6, 40), st.integers(6, 40))
def test_each_token_is_owned_by_exactly_one_window(length, limit, size):
    body = list(range(10, 10 + length))
    windows = list(Windower(TOKENIZER, limit, size).cut([0, *body, 2], post=0))
    assert [token for window in windows for token in window.ids[window.owned_in_window]] == body
    for window in windows:
        assert window.ids[window.owned_in_window] == body[window.owned_in_post]
        assert len(window.ids) <= limit
        assert (window.ids[0], window.ids[-1]) == (0, 2)
    assert (len(windows) == 1) == (length + 2 <= limit)


@given(st.lists(st.integers(0, 90)), st.integers(1, 300))
def test_batches_hold_each_row_once_within_their_budget(lengths, budget):
    batches = group_by_length(lengths, budget)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[row] for row in batch) <= budget for batch in batches)


def test_a_few_posts_are_not_padded_to_a_long_one_unless_batches_are_dear():
    assert group_by_length([20, 90, 21, 20], 384) == [[1], [2, 0, 3]]
    assert group_by_length([20, 90, 21, 20], 32_768) == [[1, 2, 0, 3]]


def test_a_post_past_the_limit_is_refused():
    with pytest.raises(UserError, match="1,000,000 characters"):
        Windower(TOKENIZER, 8, 8).split(["a" * (MAX_POST_CHARACTERS + 1)])


def test_half_an_emoji_keeps_the_offsets_after_it():
    assert Windower(TOKENIZER, 8, 8).split(["\ud83d idiot"], with_offsets=True).offsets[0][-1] == (2, 7)
