import shutil

import numpy as np
import pytest

import hftools
from hftools.cli import main
from hftools.data.schema import Task
from hftools.data.sources import SAMPLE
from hftools.workflows.evaluation import evaluate_file
from hftools.workflows.hub import shared_files
from tests.labelling import write_csv, write_posts
from tests.runs import metrics_of, train
from tests.tiny import sample_rows, save_tiny_model

TEXTS = [row["text"] for row in sample_rows()]


def calibrate(model, file, output, *flags):
    main(["calibrate", str(model), str(file), "--output_dir", str(output), *flags])
    return metrics_of(output)


@pytest.mark.parametrize("kind", ["tiny_encoder", "tiny_export"])
def test_the_copy_gives_the_figures_that_were_reported_for_it(kind, request, tmp_path):
    rows = sample_rows()[::2]
    long = [{"text": " ".join(TEXTS[start : start + 20]), "task_1": "HOF"} for start in range(0, 200, 20)]
    original, file = request.getfixturevalue(kind), write_posts(tmp_path / "posts.csv", rows + long)
    metrics = calibrate(original, file, tmp_path / "copy", "--operating_point", "recall 0.7")
    before, after = hftools.load(original), hftools.load(tmp_path / "copy")
    scores, point = evaluate_file(after, file), metrics["operating_point"]
    assert (after.thresholds, before.thresholds, point["more_posts"]) == (point["thresholds"], {}, {"HOF": 0})
    assert scores["per_class"]["HOF"]["recall"] == pytest.approx(point["validation"]["HOF"]["recall"], abs=0.03)
    assert scores["ece"] == pytest.approx(metrics["validation"]["ece"], abs=0.01)
    assert np.abs(after.probabilities(TEXTS) - before.probabilities(TEXTS)).mean() > 0.01
    assert point["held_in_resamples"]["HOF"] > 0.85
    assert (after.tagger is None) == (before.tagger is None)
    assert "no list of the posts" in (tmp_path / "copy/README.md").read_text()
    assert {"README.md", "metrics.json"} <= set(shared_files(tmp_path / "copy"))


@pytest.mark.parametrize("model", ["tfidf-lr", "tfidf-forest"])
def test_a_run_is_fitted_on_posts_that_it_never_learnt_for_its_own_request(model, tmp_path):
    run = train("hasoc_task1", tmp_path / "run", "--model", model, "--operating_point", "recall 0.95")
    metrics = calibrate(tmp_path / "run", SAMPLE, tmp_path / "copy", "--label_column", "task_1")
    assert metrics["validation"]["examples"] == run["validation"]["examples"] + run["test"]["examples"]
    assert metrics["operating_point"]["request"] == "recall 0.95"
    assert hftools.load(tmp_path / "copy").thresholds == metrics["operating_point"]["thresholds"]
    card = (tmp_path / "copy/README.md").read_text()
    assert "more validation posts" in card and "## Limits" in card and "## Results" not in card
    assert sorted(path.name for path in (tmp_path / "copy").glob("*.py")) == sorted(
        path.name for path in (tmp_path / "run").glob("*.py")
    )
    calibrate(tmp_path / "copy", SAMPLE, tmp_path / "plain", "--label_column", "task_1", "--operating_point", "none")
    assert not hftools.load(tmp_path / "plain").thresholds


def test_other_labels_thresholds_flag_the_same_posts_as_before(tmp_path):
    labels = ["insult", "obscene", "threat"]
    model = save_tiny_model(tmp_path / "model", task=Task.MULTI_LABEL, labels=labels)
    medians = dict(zip(labels, np.median(hftools.load(model).probabilities(TEXTS), axis=0).tolist(), strict=True))
    save_tiny_model(model, task=Task.MULTI_LABEL, labels=labels, decision_thresholds=medians)
    rows = [{"text": text, "insult": row % 2, "obscene": int(row % 5 == 0)} for row, text in enumerate(TEXTS[:100])]
    file = write_csv(tmp_path / "posts.csv", rows)
    with pytest.raises(SystemExit, match="no record of their request"):
        calibrate(model, file, tmp_path / "copy")
    metrics = calibrate(model, file, tmp_path / "copy", "--operating_point", "insult: recall 0.9")
    before, after = (hftools.load(one, fp32=True).answers(TEXTS)[0] for one in (model, tmp_path / "copy"))
    same = (before == after).mean(axis=0)
    assert same[0] < 0.8 and same[1:].min() > 0.99
    assert any("No post in the file has threat" in warning for warning in metrics["warnings"])


def test_refusals_leave_nothing_behind(tiny_encoder, tiny_tagger, tmp_path):
    posts = write_posts(tmp_path / "posts.csv", sample_rows())
    harmless = write_posts(tmp_path / "harmless.csv", [row for row in sample_rows() if row["task_1"] == "NOT"])
    taken = shutil.copytree(tiny_encoder, tmp_path / "taken")
    for words, message in [
        ((taken, posts, taken), "already exists"),
        ((tiny_tagger, posts, tmp_path / "copy"), "is a tagger"),
        ((tiny_encoder, harmless, tmp_path / "copy"), "only one kind"),
        ((tiny_encoder, posts, tmp_path / "copy", "--operating_point", "spam: recall 0.9"), "Name one of"),
    ]:
        with pytest.raises(SystemExit, match=message):
            calibrate(*words)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["harmless.csv", "posts.csv", "taken"]
