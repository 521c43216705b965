from hypothesis import given, settings
from hypothesis import strategies as st

from hftools.augmentation.spanless import spanless_posts, unmarked_sentences
from hftools.data.spans import split_words

POST = "The bridge opens in May. Only a clown would say so! The council disagrees."


def spans_on(text, word):
    return [{"start": a, "end": b, "label": "HATE"} for a, b in split_words(text) if word in text[a:b]]


def test_a_sentence_goes_whole_when_a_span_touches_it():
    assert unmarked_sentences(POST, spans_on(POST, "clown")) == "The bridge opens in May. The council disagrees."
    assert unmarked_sentences(POST, [{"start": 20, "end": 29, "label": "HATE"}]) == "The council disagrees."


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["clown", "clown.", "nice", "day.", "so!", "\n", "好。"])).map(" ".join))
def test_no_marked_text_is_kept(text):
    assert "clown" not in unmarked_sentences(text, spans_on(text, "clown"))


def test_posts_are_added_only_until_the_share_is_reached():
    def added(marked, empty, share=0.25):
        spans = [spans_on(POST, "clown")] * marked + [[]] * empty
        return len(spanless_posts([POST] * len(spans), spans, share, seed=0)) // 2  # Each has a fragment too.

    assert [added(30, 0), added(30, 4), added(30, 15), added(30, 0, share=0)] == [10, 6, 0, 0]
    assert added(30, 0, share=0.9) == 30


def test_posts_of_one_sentence_give_none():
    assert spanless_posts(["what a clown you are"] * 9, [spans_on("what a clown", "clown")] * 9, 0.25, seed=0) == []


def test_only_english_posts_are_joined_by_everyday_ones():
    def made(english):
        return spanless_posts([POST] * 90, [spans_on(POST, "clown")] * 90, 0.25, seed=0, english=english)

    assert all(set(post.split()) <= set(POST.split()) - {"clown"} for post in made(False))
    assert len(made(True)) == len(made(False)) + 15
