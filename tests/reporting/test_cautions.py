import numpy as np
import pytest

from hftools.data.schema import Task
from hftools.evaluation.scoring import Scored
from hftools.reporting import summary
from hftools.reporting.card import write_card
from hftools.reporting.cautions import cautions
from hftools.reporting.report import write_report
from hftools.tasks import TASKS
from tests.made_up_runs import RUN, made_up_metrics, made_up_scored


def scored_with(threats, flagged):
    """Half of 100 posts are toxic. The first `threats` are threats, and the first `flagged` are called so."""
    posts = np.arange(100)
    gold, predicted = (np.column_stack([posts < 50, posts < count]) for count in (threats, flagged))
    ids = list(map(str, posts))
    return Scored(Task.MULTI_LABEL, ["toxic", "threat"], ids, ids, gold, predicted, 0.1 + 0.8 * predicted)


@pytest.mark.parametrize(
    ("threats", "flagged", "cells", "caution"),
    [
        (20, 20, ["1.000", "1.000"], None),
        (19, 38, ["0.500", "1.000*"], "may be far off: threat (19)."),
        (40, 2, ["1.000*", "0.050"], "may be far off: the precision of threat (2)."),
        (0, 0, ["-", "-"], "No scored post is labelled threat"),
    ],
)
def test_precision_rests_on_the_flagged_posts_and_recall_on_the_labelled(threats, flagged, cells, caution):
    scores = scored_with(threats, flagged).measure()
    assert summary.class_rows(scores)[2][1:3] == cells
    assert [caution in note for note in cautions(scores)] == ([True] if caution else [])


@pytest.mark.parametrize("task", TASKS)
def test_every_score_of_a_tiny_split_is_marked_and_none_of_a_large_one(task):
    tiny, large = (made_up_scored(task, range(count)).measure() for count in (12, 300))
    assert all(row[1].endswith("*") for row in summary.score_rows(tiny)[1:])
    assert "all of them (12)" in summary.summarize(tiny)
    assert "*" not in summary.summarize(large)


def test_a_source_with_nothing_to_catch_has_no_f1_and_a_small_one_is_marked():
    kind = Scored(Task.MULTI_LABEL, ["toxic"], ["1"] * 30, ["hello"] * 30, [[0]] * 30, [[0]] * 30).measure()
    small = made_up_scored(Task.MULTI_LABEL, range(9)).measure()
    scores = scored_with(30, 30).measure() | {"by_source": {"kind": kind, "small": small}}
    _, kind_row, small_row = summary.source_rows(scores)
    assert kind_row[2:4] == ["-", "1.000"]
    assert all(cell.endswith("*") for cell in small_row[2:])
    assert "the source small" in cautions(scores)[0]


def test_card_report_and_summary_name_rare_labels_and_those_without_a_validation_post(tmp_path):
    test = scored_with(3, 3)
    metrics = made_up_metrics(test, validation=scored_with(0, 3).measure(), train={})
    write_card(tmp_path, metrics, RUN)
    write_report(tmp_path, metrics, test)
    files = [(tmp_path / name).read_text(encoding="utf-8") for name in ("README.md", "report.html")]
    for text in (*files, summary.summarize(metrics["test"], None, metrics["validation"])):
        assert "far off: threat (3)" in text
        assert "No validation post is labelled threat" in text
