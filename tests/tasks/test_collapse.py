import pytest

from hftools.data.schema import Task
from hftools.evaluation.scoring import Scored

SINGLE, MULTI, TAGGING = Task.SINGLE_LABEL, Task.MULTI_LABEL, Task.TAGGING
YOU, CLOWN = ({"start": start, "end": end, "label": "HATE"} for start, end in [(0, 3), (4, 9)])


@pytest.mark.parametrize(
    ("task", "labels", "gold", "predicted", "finding"),
    [
        (SINGLE, ["HOF", "NOT"], [0, 1, 1], [1, 1, 1], "same answer"),
        (SINGLE, ["hate", "rude", "neither"], [0, 1, 2], [0, 1, 1], "flags nearly every"),
        (SINGLE, ["hate", "rude", "neither"], [0, 1, 2], [1, 2, 2], None),
        (SINGLE, ["group", "person"], [0, 1, 1], [0, 0, 1], None),
        (MULTI, ["insult", "threat"], [[1, 0], [0, 0], [0, 1]], [[1, 0], [1, 1], [0, 1]], "flags nearly every"),
        (MULTI, ["insult", "none"], [[1, 0], [0, 1], [0, 1]], [[1, 0], [1, 1], [1, 0]], "flags nearly every"),
        (MULTI, ["insult", "threat"], [[1, 0], [1, 1], [0, 1]], [[1, 0], [1, 1], [0, 1]], None),
        (MULTI, ["insult", "threat"], [[1, 0], [0, 0], [0, 1]], [[1, 0], [0, 0], [1, 1]], None),
        (TAGGING, ["HATE"], [[CLOWN]] * 3, [[]] * 3, "marks nothing"),
        (TAGGING, ["HATE"], [[CLOWN]] * 3, [[YOU, CLOWN]] * 3, "marks nearly all"),
        (TAGGING, ["HATE"], [[CLOWN], [CLOWN], []], [[CLOWN]] * 3, None),
    ],
)
def test_a_collapse_is_judged_against_the_gold_labels(task, labels, gold, predicted, finding):
    found = task.collapse(Scored(task, labels, ["a", "b", "c"], ["you clown"] * 3, gold, predicted))
    assert found is None if finding is None else finding in found
