import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hftools.data.schema import Task
from hftools.data.spans import offsets_to_spans, spans_to_offsets
from hftools.errors import UserError
from hftools.inference.ensembles import combine, vote
from hftools.inference.predictors import Classifier


def constant(thresholds=None, **scores):
    return Classifier(Task.SINGLE_LABEL, list(scores), lambda texts: np.array([[*scores.values()]]), thresholds or {})


def test_classifiers_are_averaged_by_label_name():
    runs = {"a": constant({"HOF": 0.2}, HOF=0.6, NOT=0.4), "b": constant({"HOF": 0.4}, NOT=0.9, HOF=0.1)}
    ensemble = combine(runs)
    assert ensemble.predict("post") == [{"prediction": "HOF", "scores": pytest.approx({"HOF": 0.35, "NOT": 0.65})}]
    assert ensemble.thresholds == pytest.approx({"HOF": 0.3})


def test_runs_with_other_labels_are_refused():
    with pytest.raises(UserError, match=r"a has HOF, NOT .* b has HATE, NONE"):
        combine({"a": constant(HOF=0.6, NOT=0.4), "b": constant(HATE=0.9, NONE=0.1)})


@given(st.lists(st.sets(st.integers(0, 11)), min_size=1, max_size=5))
def test_a_character_is_marked_when_most_taggers_mark_it(marked):
    spans = vote("x" * 12, list(map(offsets_to_spans, marked)))
    assert spans_to_offsets(spans) == [at for at in range(12) if sum(at in own for own in marked) > len(marked) / 2]
    assert all(0.5 < span["score"] <= 1 for span in spans)
