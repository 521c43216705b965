import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hftools.data.schema import UNKNOWN, Task
from hftools.evaluation.scoring import Scored
from hftools.reporting.thresholds import threshold_tables
from tests.made_up_runs import made_up_scored


@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.MULTI_LABEL])
@settings(max_examples=15)
@given(threshold=st.none() | st.floats(0.01, 0.99), seed=st.integers(0, 99))
def test_the_row_in_use_counts_the_models_own_decisions(task, threshold, seed):
    scored = made_up_scored(task, seed=seed)
    fitted = {scored.labels[0]: threshold} if threshold else {}
    scored.predicted = task.decide(scored.probabilities, scored.labels, fitted)
    hits, gold, flagged = (task.tallies(scored)[name][:, 0].sum() for name in ("hits", "gold", "predicted"))
    table = threshold_tables(scored, fitted)[scored.labels[0]]
    assert list(map(int, table.rows[table.in_use][1:5])) == [flagged, hits, gold - hits, flagged - hits]
    counts = [int(row[1]) for row in table.rows[1:]]
    assert counts == sorted(counts, reverse=True)


def test_posts_whose_label_is_unknown_are_not_counted():
    scored = made_up_scored(Task.MULTI_LABEL)
    scored.gold[50:, 0] = scored.gold[:, 1] = UNKNOWN
    assert {label: table.judged for label, table in threshold_tables(scored, {}).items()} == {"toxic": 50}


def test_three_exclusive_labels_have_no_threshold_in_use_and_the_harmless_one_has_no_table():
    scored = Scored(Task.SINGLE_LABEL, ["hate", "rude", "neither"], [*"abc"], [*"abc"], [0, 1, 2], [0, 1, 2], np.eye(3))
    assert {label: table.in_use for label, table in threshold_tables(scored, {}).items()} == {
        "hate": None,
        "rude": None,
    }
