import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

import hftools
from hftools.data.schema import Task
from hftools.data.sources import SAMPLE
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored
from hftools.workflows.flags import parse_flags
from tests.made_up_runs import char_f1
from tests.runs import metrics_of, train
from tests.tiny import sample_rows


def score_again(run):
    """The run's headline test score, from its saved model's answers on the raw posts."""
    test, predictor = Scored.load(run / PREDICTIONS_FILE), hftools.load(run)
    text_of = {row["id"]: row["text"] for row in sample_rows()}
    texts = [text_of[post] for post in test.ids]
    if test.task is Task.TAGGING:
        return char_f1(test.gold, [row["spans"] for row in predictor.predict(texts)])
    return f1_score(test.gold, predictor.decide(predictor.probabilities(texts)), average="macro", zero_division=0)


@pytest.mark.parametrize("recipe", ["hasoc_task1", "hasoc_task2", "davidson", "jigsaw", "hate_spans", "moderation"])
def test_every_recipe_runs_on_the_sample_and_says_so(recipe, tiny_encoder, tmp_path, capsys):
    model = [] if recipe in ("davidson", "hate_spans") else ["--model", tiny_encoder, "--learning_rate", 5e-3]
    metrics = train(recipe, tmp_path, *model)
    said = capsys.readouterr().err.strip().splitlines()
    assert "bundled sample" in said[0]
    assert "bundled sample" in said[-1]
    assert "bundled sample" in (tmp_path / "README.md").read_text()
    assert metrics["train"]["samples_per_second"] > 0
    assert metrics["test"]["char_f1" if recipe == "hate_spans" else "macro_f1"] == pytest.approx(score_again(tmp_path))
    names = {path.name for path in tmp_path.iterdir()}
    assert {"model.safetensors", "report.html", "run.json"} <= names
    assert not [name for name in names if name.endswith((".bin", ".pt")) or name == "checkpoints"]
    assert ("audit.json" in names) == (recipe == "moderation")


def test_a_run_beats_any_constant_answer(tmp_path):
    score = train("hasoc_task1", tmp_path, "--model", "tfidf-lr", "--num_train_epochs", 8)["test"]["macro_f1"]
    gold = Scored.load(tmp_path / PREDICTIONS_FILE).gold
    assert score > max(f1_score(gold, np.full_like(gold, label), average="macro") for label in (0, 1)) + 0.15


def test_moderation_without_hatecheck_says_so_and_audits_its_test_posts(tmp_path, monkeypatch):
    monkeypatch.setenv("HFTOOLS_DATA", str(tmp_path))
    flags = ["--model", "bow-lr", "--train_file", SAMPLE, "--label_column", "label"]
    metrics = train("moderation", tmp_path / "run", *flags)
    assert any("HateCheck was not at hand" in note for note in metrics["data"]["notes"])
    assert json.loads((tmp_path / "run/audit.json").read_bytes())["suite"] is None


def test_the_seed_decides_the_weights(tiny_encoder, tmp_path):
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        train("hasoc_task1", tmp_path / name, "--model", tiny_encoder, "--seed", seed, "--use_cpu")
    first, again, other = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("first", "again", "other"))
    assert first == again != other


def test_one_command_compares_models_over_folds_and_picks_up_where_it_was(tmp_path, capsys):
    flags = ["--model", "tfidf-lr,tfidf-knn", "--folds", 2]
    train("hasoc_task1", tmp_path, *flags)
    runs = {folder.name: metrics_of(folder) for folder in tmp_path.iterdir() if folder.is_dir()}
    assert sorted(runs) == [f"tfidf-{model}-seed42-fold{fold}" for model in ("knn", "lr") for fold in (1, 2)]
    assert len({run["data"]["fingerprints"]["test"] for run in runs.values()}) == 2
    assert (tmp_path / "comparison.html").exists()
    capsys.readouterr()
    train("hasoc_task1", tmp_path, *flags)
    assert capsys.readouterr().err.count("already finished") == 4


def test_each_fold_keeps_to_the_sizes_asked_for(tmp_path):
    train("hasoc_task1", tmp_path, "--model=tfidf-knn", "--folds=2", "--max_train_samples=40", "--validation_size=0.5")
    runs = [metrics_of(folder) for folder in tmp_path.glob("*-fold?")]
    assert [run["train"]["examples"] for run in runs] == [40, 40]
    assert sum(run["test"]["examples"] for run in runs) > 300
    assert all(run["validation"]["examples"] == pytest.approx(run["test"]["examples"] / 2, abs=3) for run in runs)


def test_several_runs_are_not_hidden_inside_a_finished_one(tmp_path):
    train("hasoc_task1", tmp_path, "--model", "tfidf-knn")
    with pytest.raises(SystemExit, match="is a finished run"):
        train("hasoc_task1", tmp_path, "--model", "tfidf-knn", "--seeds", 2)
    assert not list(tmp_path.glob("*-seed*"))


@pytest.mark.parametrize("model", ["tfidf-lr", "tfidf-forest"])
def test_an_operating_point_is_saved_and_applied(model, tmp_path):
    point = train("hasoc_task1", tmp_path, "--model", model, "--operating_point", "recall 100%")["operating_point"]
    assert point["met"]
    assert point["validation"]["HOF"]["recall"] == 1
    rows = hftools.load(tmp_path).predict([row["text"] for row in sample_rows()])
    assert all((row["prediction"] == "HOF") == (row["scores"]["HOF"] >= point["thresholds"]["HOF"]) for row in rows)
    assert any(row["prediction"] == "HOF" and row["scores"]["HOF"] < 0.5 for row in rows)


def test_a_test_file_without_labels_gets_a_submission(tmp_path):
    (tmp_path / "train.json").write_text(
        json.dumps([{"text": row["text"], "task_1": row["task_1"]} for row in sample_rows()])
    )
    (tmp_path / "test.csv").write_text("_id,text\n007,you utter clown\n008,see you at noon\n")
    files = ["--train_file", tmp_path / "train.json", "--test_file", tmp_path / "test.csv"]
    train("hasoc_task1", tmp_path / "run", "--model", "bow-lr", *files)
    assert [line.split(",")[0] for line in (tmp_path / "run/submission.csv").read_text().splitlines()] == [
        "id",
        "007",
        "008",
    ]


@pytest.mark.parametrize(("shift", "warning"), [(50.0, "marks nothing"), (-50.0, "marks nearly all")])
def test_a_collapsed_tagger_says_so(shift, warning, tmp_path, monkeypatch):
    monkeypatch.setattr("hftools.tasks.tagging.OUTSIDE_SHIFTS", np.array([shift]))
    assert warning in train("hate_spans", tmp_path, "--model", "bilstm")["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--learnign_rate", "1"], "unrecognized arguments"),
        (["--num_train_epochs", "0"], "must be above 0"),
        (["--model", "atlantis"], "needs a classifier"),
        (["--model", "cnn", "--lora"], "needs a pretrained encoder"),
        (["--model", "./nowhere/at/all"], "Cannot open"),
        (["--model", "cnn", "--learning_rate", "1e30"], "diverged"),
        (["--model", "bow-lr,./no/such/model"], "Cannot open"),
        (["--metric_for_best_model", "f1"], "must be one of"),
        (["--resume_from_checkpoint", "checkpoint-4"], "resumes by itself"),
        (["--model", "cnn", "--lr_scheduler_type", "cosine_with_min_lr"], "cannot start with these flags"),
        (["--operating_point", "very good"], "Expected an operating point"),
    ],
)
def test_bad_flags_get_a_message(flags, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        train("davidson", tmp_path, *flags)
    assert not list(tmp_path.rglob("metrics.json"))


@pytest.mark.parametrize(("scores", "kept"), [([0.5] * 6, 6), ([0.5, 0.7, 0.5, 0.69, 0.6, 0.5], 4)])
def test_a_small_file_is_learnt_to_the_end_and_a_later_checkpoint_wins_a_near_tie(scores, kept, tmp_path):
    left = iter(scores)
    flags = {"model": "bow-lr", "num_train_epochs": 6, "output_dir": tmp_path}
    facts = hftools.train("hasoc_task1", compute_metrics=lambda _: {"macro_f1": next(left)}, **flags).metrics["train"]
    assert (facts["epochs"], facts["chosen_epoch"]) == (6, kept)


def test_a_best_model_between_two_saves_is_kept(tmp_path):
    steps = ["--eval_steps", 2, "--save_steps", 700, "--num_train_epochs", 6]
    worst_is_best = ["--metric_for_best_model", "loss", "--greater_is_better", "true"]
    metrics = train("hasoc_task1", tmp_path, "--model", "bow-lr", *steps, *worst_is_best)
    kept = max(metrics["train"]["history"], key=lambda entry: entry.get("eval_loss", 0))
    assert metrics["train"]["chosen_epoch"] == pytest.approx(kept["epoch"])
    assert kept["epoch"] < metrics["train"]["epochs"]
    assert metrics["validation"]["macro_f1"] == pytest.approx(kept["eval_macro_f1"])


def test_the_command_line_wins_over_a_yaml_file(tmp_path):
    path = tmp_path / "flags.yaml"
    path.write_text("learning_rate: 5e-5\nseed: 1\nlora: true\neval_strategy: no\naugment: [swap, delete]\n")
    expected = {"learning_rate": 5e-5, "seed": 2, "lora": True, "eval_strategy": "no", "augment": "swap,delete"}
    assert parse_flags([str(path), "--seed", "2"], None, {}, []) == expected
