import numpy as np
import pytest

import hftools
from hftools.inference.onnx_runtime import OnnxRuntime
from hftools.workflows import export, teachers
from hftools.workflows.teachers import quickened
from tests.tiny import sample_rows, save_tiny_model

TEXTS = [row["text"] for row in sample_rows()]


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(teachers, "MIN_POSTS", len(TEXTS))
    return str(save_tiny_model(tmp_path / "teacher"))


def test_many_posts_are_labelled_by_an_export_that_is_then_removed(source):
    original = hftools.load(source, device="cpu", fp32=True)
    with quickened(original, source, TEXTS, trust_remote_code=False) as teacher:
        runtime = teacher.network.runtime
        assert isinstance(runtime, OnnxRuntime)
        assert np.allclose(teacher.probabilities(TEXTS), original.probabilities(TEXTS), atol=0.02)
    assert not runtime.graph.exists()


def test_few_posts_do_not_repay_an_export(source):
    original = hftools.load(source, device="cpu")
    with quickened(original, source, TEXTS[1:], trust_remote_code=False) as teacher:
        assert teacher is original


def test_a_teacher_whose_export_disagrees_labels_the_posts_itself(source, monkeypatch, capsys):
    monkeypatch.setattr(export, "MAX_MEAN_MOVE", -1)
    original = hftools.load(source, device="cpu")
    with quickened(original, source, TEXTS, trust_remote_code=False) as teacher:
        assert teacher is original
    assert "runs unrounded" in capsys.readouterr().err
