import shutil

import pytest

import hftools
from hftools.cli import main
from hftools.reporting.progress import progress_verdict
from hftools.workflows.evaluation import evaluate_file
from hftools.workflows.ownership import run_files
from tests.labelling import write_posts
from tests.runs import train
from tests.tiny import sample_rows

ROWS = [row | {"task_1": {"HOF": "rude", "NOT": "ok"}[row["task_1"]]} for row in sample_rows()]


@pytest.fixture(scope="module")
def first(tmp_path_factory, tiny_encoder, tiny_tagger):
    folder, file = tmp_path_factory.mktemp("first"), write_posts(tmp_path_factory.mktemp("data") / "posts.csv", ROWS)
    flags = ["--drop_stop_words", "--operating_point", "recall 100%", "--max_steps", 2]
    train("hasoc_task1", folder, "--model", tiny_encoder, "--train_file", file, *flags)
    shutil.copytree(tiny_tagger, folder / "spans")
    return folder


def cleaned(folder):
    return hftools.load(folder).network.windower.tokenizer.normalizer.normalize_str("the clown")


def test_cleaning_request_and_tagger_are_kept_when_a_label_is_added(first, tmp_path, capsys):
    rows = [row | {"task_1": "spam"} if number % 5 == 0 else row for number, row in enumerate(ROWS)]
    file, second = write_posts(tmp_path / "posts.csv", rows), tmp_path / "second"
    metrics = train("hasoc_task1", second, "--model", first, "--train_file", file, "--max_steps", 2)
    assert (cleaned(second), metrics["operating_point"]["request"]) == ("clown", "rude: recall 100%")
    assert hftools.load(second).tagger and "spans/config.json" in run_files(second)
    assert metrics["earlier_run"]["examples"] == sum(
        metrics["test"]["per_class"][label]["support"] for label in ("rude", "ok")
    )
    assert "That leaves out spam" in "".join(capsys.readouterr())


def test_flags_override_what_is_kept_and_both_models_are_scored_on_the_same_posts(first, tmp_path):
    rows = [{"text": f"{row['text']} again", "task_1": row["task_1"]} for row in ROWS[::4]]
    file, second = write_posts(tmp_path / "test.csv", rows), tmp_path / "second"
    data = ["--train_file", write_posts(tmp_path / "posts.csv", ROWS), "--test_file", file]
    flags = ["--drop_stop_words", "false", "--operating_point", "none", "--tagger_dataset", "none", "--max_steps", 2]
    metrics = train("hasoc_task1", second, "--model", first, *data, *flags)
    assert (cleaned(second), hftools.load(second).thresholds, hftools.load(second).tagger) == ("the clown", {}, None)
    assert [metrics["earlier_run"][key] for key in ("before", "after")] == pytest.approx(
        [evaluate_file(hftools.load(model), file)["macro_f1"] for model in (first, second)]
    )


def test_a_calibrated_copy_passes_on_its_own_request(first, tmp_path):
    file, copy, second = write_posts(tmp_path / "posts.csv", ROWS), tmp_path / "copy", tmp_path / "second"
    main(["calibrate", str(first), str(file), "--operating_point", "recall 0.5", "--output_dir", str(copy)])
    metrics = train("hasoc_task1", second, "--model", copy, "--train_file", file, "--max_steps", 2)
    assert (cleaned(second), metrics["operating_point"]["request"]) == ("clown", "recall 0.5")
    assert hftools.load(second).tagger and metrics["earlier_run"]


@pytest.mark.parametrize(
    ("after", "p_value", "verdict"), [(0.8, 0.01, "is better"), (0.6, 0.01, "is WORSE"), (0.8, 0.2, "cannot be told")]
)
def test_a_change_counts_only_beyond_chance(after, p_value, verdict):
    compared = {"score": "macro_f1", "examples": 60, "left_out_labels": [], "before": 0.7, "interval": [-0.1, 0.2]}
    assert verdict in progress_verdict(compared | {"after": after, "p_value": p_value})
