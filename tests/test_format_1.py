"""Runs, exports and recipes of format 1. The archive was written by commit 17b2e7a, with its own answers."""

import json
import re
import runpy
import tarfile
from pathlib import Path

import pytest

import hftools
from hftools.cli import main
from hftools.data.sources import SAMPLE
from hftools.workflows.hub import shared_files
from hftools.workflows.launch import launch
from tests.runs import metrics_of, train

# Each stored model, and the sample's columns for it.
COLUMNS = {
    **dict.fromkeys(["encoder-run", "scikit-learn", "export"], "task_1"),
    **dict.fromkeys(["tagger", "tagger-export"], "spans"),
    "custom": "class",
    "lora": "toxic,severe_toxic,obscene,threat,insult,identity_hate",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def run(*words):
    main(list(map(str, words)))


def rounded(rows):
    return json.loads(json.dumps(rows), parse_float=lambda digits: pytest.approx(float(digits), abs=2e-3))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_stored_model_gives_the_answers_that_it_gave(stored, name, tmp_path):
    saved = json.loads((stored / "answers.json").read_bytes())
    (tmp_path / "posts.json").write_text(json.dumps([{"text": post} for post in saved["posts"]]))
    run("predict", stored / name, tmp_path / "posts.json", "--fp32", "--output", tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()]
    assert rows == rounded(
        [{"text": post} | row for post, row in zip(saved["posts"], saved["answers"][name], strict=True)]
    )


@pytest.mark.parametrize("name", COLUMNS)
def test_a_stored_model_is_evaluated_audited_exported_and_shared(stored, name, tmp_path):
    model = stored / name
    run("evaluate", model, SAMPLE, "--label_column", COLUMNS[name], "--output", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_bytes())["examples"] == 315
    assert "README.md" in shared_files(model)
    if "tagger" not in name:
        hateful = hftools.load(model).labels[0]
        posts = ["--no_suite", "--file", SAMPLE, "--label_column", "label", "--sample_size", 5]
        run("audit", model, *posts, "--hateful_labels", hateful, "--update_card")
        assert "## Audit" in (model / "README.md").read_text()
    if name in ("encoder-run", "lora", "custom", "tagger"):
        run("export", model, tmp_path / "export", "--fp32")
        assert hftools.load(tmp_path / "export").predict("a clown") == rounded(
            hftools.load(model, fp32=True).predict("a clown")
        )


def test_stored_runs_are_compared_reviewed_distilled_trained_on_and_replaced(stored, tmp_path, capsys):
    train("hasoc_task1", tmp_path / "later", "--model", stored / "encoder-run")
    run("compare", stored / "encoder-run", stored / "scikit-learn", tmp_path / "later")
    assert "tfidf-forest" in capsys.readouterr().out
    run("review", stored / "folds", SAMPLE, "--top", 3)
    assert len(capsys.readouterr().out.splitlines()) == 3
    run("distill", stored / "encoder-run", "--fragments", 10, "--max_steps", 2, "--output_dir", tmp_path / "student")
    assert metrics_of(tmp_path / "student")["operating_point"]["request"] == "recall=0.9"
    replaced = stored / "folds/tfidf-knn-seed42-fold1"
    assert train("hasoc_task1", replaced, "--model", "bow-lr", "--overwrite_output_dir")["model"] == "bow-lr"


@pytest.mark.parametrize("name", ["hasoc_task1", "davidson", "jigsaw", "hate_spans", "moderation"])
def test_a_copied_recipe_trains_what_todays_does(stored, name, tiny_encoder, tmp_path):
    flags = ["--model", str(tiny_encoder), "--max_steps", "3", "--use_cpu"]
    launch(
        runpy.run_path(str(stored / f"recipes/{name}.py"))["RECIPE"], [*flags, "--output_dir", str(tmp_path / "copy")]
    )
    train(name, tmp_path / "today", *flags)
    assert (tmp_path / "copy/model.safetensors").read_bytes() == (tmp_path / "today/model.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["lora", "custom", "tagger"])
def test_a_stored_run_has_its_baseline_on_the_comparison_page(stored, name, tmp_path):
    run("compare", stored / name, "--output", tmp_path / "comparison.html")
    assert "<td>Always " in re.sub(r"<td [^>]*>", "<td>", (tmp_path / "comparison.html").read_text(encoding="utf-8"))
