import json
import subprocess
import sys

import numpy as np
import pytest

import hftools
from hftools.cli import main
from hftools.data.schema import Task
from hftools.inference import quantization
from hftools.reporting.card import point_card_at
from hftools.workflows.export import check, export_model, posts_to_check
from tests.runs import train
from tests.tiny import FAMILIES, save_tiny_model

TEXTS = posts_to_check(None)[:40]


@pytest.fixture(autouse=True)
def quantize_tiny_layers(monkeypatch):
    monkeypatch.setattr(quantization, "MIN_LAYER_SIZE", 1000)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.TAGGING])
def test_encoders_export_to_int8(tmp_path, family, task):
    source = save_tiny_model(tmp_path / "run", family, task)
    agreement = export_model(str(source), tmp_path / "export", TEXTS)
    assert 0 < agreement.mean_move < 0.03
    assert b"MatMulIntegerToFloat" in (tmp_path / "export/model.onnx").read_bytes()
    assert hftools.load(tmp_path / "export").labels == hftools.load(source).labels


@pytest.mark.parametrize("model", ["cnn", "bilstm", "tfidf-dnn", "fasttext", "sparse-attention", "elmo", "atlantis"])
def test_custom_models_export_to_int8(tmp_path, model):
    train("hate_spans" if model == "atlantis" else "hasoc_task1", tmp_path / "run", "--model", model, "--max_steps", 3)
    assert export_model(str(tmp_path / "run"), tmp_path / "export", TEXTS).mean_move < 0.03


def test_an_exports_card_keeps_the_limits_but_not_the_scores_and_its_snippet_runs(tmp_path, monkeypatch, capsys):
    train("hasoc_task1", tmp_path / "client-x", "--model", "bow-lr", "--max_steps", 3)
    export_model(str(tmp_path / "client-x"), tmp_path / "export", TEXTS)
    card = (tmp_path / "export/README.md").read_text()
    assert "## Limits" in card and "model-labelled" in card and "not fit for use" in card
    assert "## Results" not in card and "client-x" not in card

    uploaded = point_card_at(point_card_at(card, "ada/old"), "ada/new")
    assert 'source = "ada/new"' in uploaded
    monkeypatch.chdir(tmp_path / "export")
    exec(card.split("```python")[1].split("```")[0])
    assert capsys.readouterr().out.count("'prediction'") == 2


def test_an_export_needs_no_torch_and_ignores_a_posts_company(tiny_encoder, tmp_path):
    main(["export", str(tiny_encoder), str(tmp_path / "export")])
    script = "import sys; sys.modules.update(torch=None, transformers=None); import hftools.__main__"
    line = subprocess.check_output(
        [sys.executable, "-c", script, "predict", tmp_path / "export", "-"], input=TEXTS[0].encode()
    )
    among_others = hftools.load(tmp_path / "export").probabilities(TEXTS)[0]
    np.testing.assert_allclose(list(json.loads(line)["scores"].values()), among_others, atol=1e-3)


def test_a_broken_export_is_refused_and_leaves_nothing(tmp_path, monkeypatch):
    source = save_tiny_model(tmp_path / "run", initializer_range=0.5)
    monkeypatch.setattr(quantization, "MAX_WEIGHT", 1)
    with pytest.raises(hftools.UserError, match="too far from the model"):
        export_model(str(source), tmp_path / "export", TEXTS)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert export_model(str(source), tmp_path / "export", TEXTS, fp32=True).mean_move < 1e-4
    with pytest.raises(hftools.UserError, match="already exists"):
        export_model(str(source), tmp_path / "export", TEXTS)


def test_an_export_that_loses_a_rare_answer_is_refused(tiny_encoder, monkeypatch):
    harmless, hateful = np.array([[0.01, 0.99]]), np.array([[0.9, 0.1]])
    monkeypatch.setattr("hftools.inference.network.Network.probability_tables", lambda network, texts: [harmless] * 200)
    network = hftools.load(tiny_encoder).score.__self__
    assert check(network, ["post"] * 200, [harmless] * 200).same == 1
    with pytest.raises(hftools.UserError, match="too far"):
        check(network, ["post"] * 200, [hateful] * 5 + [harmless] * 195)


def test_an_exports_card_gives_the_operating_point_and_its_folder_keeps_its_mode(tmp_path):
    metrics = train("hasoc_task1", tmp_path / "run", "--model", "bow-lr", "--operating_point", "recall 0.9")
    (tmp_path / "export").mkdir(mode=0o700)
    export_model(str(tmp_path / "run"), tmp_path / "export", TEXTS, fp32=True)
    card = (tmp_path / "export/README.md").read_text()
    assert f"| HOF | {metrics['operating_point']['thresholds']['HOF']:.4g} |" in card
    assert 'Measured with the original: The operating point "recall 0.9"' in card
    assert (tmp_path / "export").stat().st_mode & 0o777 == 0o700
