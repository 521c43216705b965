from itertools import pairwise

import pytest

from tests.tiny import sample_rows


@pytest.mark.parametrize("column", ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"])
def test_each_label_has_enough_posts_to_split(column):
    assert sum(row[column] for row in sample_rows()) >= 12


def test_posts_are_distinct():
    assert len({row["text"].lower() for row in sample_rows()}) == len(sample_rows()) > 300


def test_the_labellings_agree():
    for row in sample_rows():
        assert (row["task_1"] == "HOF") == (row["class"] != "neither") == row["toxic"] == bool(row["spans"])
        assert (row["label"] == "hate") == (row["class"] == "hate") == row["identity_hate"]
        edges = [span[side] for span in row["spans"] for side in ("start", "end")]
        assert all(left < right for left, right in pairwise([-1, *edges, len(row["text"]) + 1]))
