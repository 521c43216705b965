from hypothesis import given
from hypothesis import strategies as st

from hftools.data.spans import (
    merge_spans,
    offsets_to_spans,
    spans_to_offsets,
    spans_to_tags,
    split_words,
    tag_names,
    tags_to_spans,
)

WORDS = st.sampled_from(["fool", "👩‍💻", "e\u0301te\u0301", "&amp;", "नमस्ते", "\u200b", "a,b"])
GAPS = st.sampled_from([" ", "  ", "\n", "\u00a0", "\t"])


def span(start, end, label="HATE"):
    return {"start": start, "end": end, "label": label}


@given(st.lists(st.tuples(WORDS, GAPS, st.sampled_from(tag_names(["A", "B"])))))
def test_spans_survive_the_round_trip_through_tags(rows):
    text = "".join(word + gap for word, gap, _ in rows)
    words = split_words(text)
    spans = tags_to_spans(words, [tag for _, _, tag in rows])
    assert [text[start:end] for start, end in words] == [word for word, _, _ in rows]
    assert tags_to_spans(words, spans_to_tags(words, spans)) == spans


@given(st.sets(st.integers(0, 40)))
def test_offsets_survive_the_round_trip_through_spans(offsets):
    assert spans_to_offsets(offsets_to_spans(offsets)) == sorted(offsets)


def test_tags_group_as_the_pipeline_groups_them():
    pieces = [(n, n + 1) for n in range(6)]
    tags = ["I-A", "I-A", "B-A", "I-B", "O", "I"]
    assert tags_to_spans(pieces, tags) == [span(0, 2, "A"), span(2, 3, "A"), span(3, 4, "B"), span(5, 6)]


def test_a_word_that_a_span_only_touches_is_tagged():
    assert spans_to_tags(split_words("you fool! go"), [span(4, 8)]) == ["O", "B-HATE", "O"]


def test_an_empty_piece_continues_a_span_but_does_not_begin_one():
    assert spans_to_tags([(2, 2), (2, 4), (5, 5), (5, 7)], [span(1, 7)]) == ["O", "B-HATE", "I-HATE", "I-HATE"]


def test_overlapping_spans_merge_and_neighbours_do_not():
    assert merge_spans([span(6, 9), span(2, 6), span(0, 4)]) == [span(0, 6), span(6, 9)]
