"""A classifier with a tagger in its spans/ folder is one model."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hftools
from hftools.cli import main
from hftools.data.schema import Task
from hftools.data.sources import SAMPLE
from hftools.evaluation.saved_runs import find_runs
from hftools.inference.predictors import Classifier, paired
from hftools.workflows.hub import shared_files
from hftools.workflows.redaction import public_content
from tests.runs import train
from tests.serving.support import WordTagger
from tests.tiny import sample_rows

POSTS = [row["text"] for row in sample_rows()[:60]]


@pytest.fixture(scope="module")
def pair(tmp_path_factory, tiny_tagger):
    folder = tmp_path_factory.mktemp("pair")
    train("hasoc_task1", folder, "--model", "tfidf-lr")
    train("hate_spans", folder / "spans", "--model", tiny_tagger, "--max_steps", 1)
    shutil.copytree(tiny_tagger, folder / "spans", dirs_exist_ok=True)  # Untrained, it marks words in most posts.
    return folder


@pytest.mark.parametrize(
    ("task", "labels", "scores", "marked"),
    [
        (Task.SINGLE_LABEL, ["HOF", "NOT"], [0.9, 0.1], True),
        (Task.SINGLE_LABEL, ["HOF", "NOT"], [0.1, 0.9], False),
        (Task.SINGLE_LABEL, ["remove", "keep it"], [0.9, 0.1], True),
        (Task.SINGLE_LABEL, ["remove", "keep it"], [0.1, 0.9], False),
        (Task.MULTI_LABEL, ["hate", "target_race"], [0.9, 0.9], True),
        (Task.MULTI_LABEL, ["hate", "target_race"], [0.1, 0.9], False),
    ],
)
def test_only_a_flagged_post_is_tagged(task, labels, scores, marked):
    def score(texts):
        return np.array([scores if "idiot" in text else [0.1, 0.9] for text in texts])

    hello, insult = paired(Classifier(task, labels, score, {}), WordTagger()).predict(iter(["hello", "an idiot"]))
    assert (hello["spans"], [span["text"] for span in insult["spans"]]) == ([], ["idiot"] * marked)


def test_predict_gives_the_taggers_spans_for_flagged_posts_alone(pair, tmp_path):
    main(["predict", str(pair), str(SAMPLE), "--mask", "--fp32", "--output", str(tmp_path / "rows.jsonl")])
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()[:60]]
    alone = [[span["text"] for span in row["spans"]] for row in hftools.load(pair / "spans", fp32=True).predict(POSTS)]
    flagged = [row["prediction"] == "HOF" for row in rows]
    assert {flag for flag, words in zip(flagged, alone, strict=True) if words} == {True, False}
    assert [[span["text"] for span in row["spans"]] for row in rows] == [
        words if flag else [] for flag, words in zip(flagged, alone, strict=True)
    ]


def test_an_export_holds_both(pair, tmp_path):
    main(["export", str(pair), str(tmp_path / "export"), "--fp32"])
    ours, exported = (
        [[span["text"] for span in row["spans"]] for row in hftools.load(model, fp32=True).predict(POSTS)]
        for model in (pair, tmp_path / "export")
    )
    assert any(ours) and exported == ours


def test_an_upload_holds_both_and_no_post(pair):
    names = shared_files(pair)
    assert {"model.safetensors", "spans/model.safetensors", "spans/tokenizer.json"} <= set(names)
    assert not [name for name in names if name.endswith((".html", "run.json", "posts.json", "predictions.json"))]
    assert b'snapshot_download("me/pair") + "/spans"' in public_content(pair, "spans/README.md", "me/pair", None)


def test_a_classifier_in_the_taggers_place_is_refused(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "model")
    shutil.copytree(tiny_encoder, tmp_path / "model/spans")
    with pytest.raises(hftools.UserError, match="a classifier and a tagger"):
        hftools.load(tmp_path / "model")


def test_a_hub_id_opens_both_from_the_cache(tiny_encoder, tiny_tagger, tmp_path):
    repository, commit = tmp_path / "models--me--pair", "0" * 40
    shutil.copytree(tiny_encoder, repository / "snapshots" / commit)
    shutil.copytree(tiny_tagger, repository / "snapshots" / commit / "spans")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    finished = subprocess.run(
        [sys.executable, "-c", "import hftools; print(*hftools.load('me/pair').predict('hello')[0])"],
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.stdout.split() == ["prediction", "scores", "spans"], finished.stderr


def test_one_command_trains_both_and_keeps_the_taggers_test_posts_from_the_classifier(tiny_encoder, tmp_path):
    (tmp_path / "marked.yaml").write_text(f"files: {{train: {SAMPLE}}}\nlabel_column: spans")
    flags = ["--model", tiny_encoder, "--max_steps", 2]
    metrics = train("hasoc_task1", tmp_path / "run", *flags, "--tagger_dataset", tmp_path / "marked.yaml")
    assert hftools.load(tmp_path / "run").tagger is not None
    assert f"{metrics['tagger']['test']['char_f1']:.3f}" in (tmp_path / "run/README.md").read_text()
    ours, taggers = (json.loads((tmp_path / name / "seen_posts.json").read_bytes()) for name in ("run", "run/spans"))
    assert taggers["tested"] and not set(taggers["tested"]) & set(ours["learnt"])
    assert not (tmp_path / "run/checkpoints").exists()
    assert [run.folder.name for run in find_runs([tmp_path])] == ["run"]
    assert str(tiny_encoder).encode() not in public_content(tmp_path / "run", "metrics.json", "me/pair", None)
    train("hasoc_task1", tmp_path / "run", *flags, "--overwrite_output_dir")
    assert not (tmp_path / "run/spans").exists()
