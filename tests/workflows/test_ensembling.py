import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score

import hftools
from hftools.cli import main
from hftools.data.duplicates import duplicate_key
from hftools.data.history import hashes
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored
from hftools.inference.ensembles import calibrated, vote
from tests.contest import column, write_contest
from tests.runs import metrics_of, train
from tests.tiny import sample_rows

KNN = ["--model", "tfidf-knn", "--folds", 2]


def described(folder):
    return json.loads((folder / "ensemble.json").read_bytes())


@pytest.fixture(scope="module")
def contest(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("contest")
    flags = ["--model", tiny_encoder, "--learning_rate", 5e-3, "--folds", 2]
    train("hasoc_task1", folder / "folds", *write_contest(folder), *flags)
    return folder


def test_folds_write_one_submission_which_the_folder_repeats(contest):
    folds, again = contest / "folds", contest / "again.csv"
    assert list(folds.rglob("submission.*")) == [folds / "submission.csv"]
    assert column(folds / "submission.csv", "id") == column(contest / "test.csv", "_id")
    main(["predict", str(folds), str(contest / "test.csv"), "--output", str(again), "--format", "hasoc"])
    assert again.read_bytes() == (folds / "submission.csv").read_bytes()
    posts = column(contest / "test.csv", "text")
    mean = np.mean([hftools.load(run).probabilities(posts) for run in folds.glob("*-fold?")], axis=0)
    ensemble = hftools.load(folds)
    expected = calibrated(ensemble.task, mean, described(folds)["calibration"])
    assert ensemble.probabilities(posts) == pytest.approx(expected) != mean


def test_every_post_is_learnt_by_a_fold_and_scored_by_the_one_that_did_not_learn_it(contest):
    runs = list((contest / "folds").glob("*-fold?"))
    learnt = [set(json.loads((run / "seen_posts.json").read_bytes())["learnt"]) for run in runs]
    posts = hashes(map(duplicate_key, column(contest / "train.csv", "text")))
    assert learnt[0] | learnt[1] == posts and not learnt[0] & learnt[1]
    folds, saved = [Scored.load(run / PREDICTIONS_FILE) for run in runs], described(contest / "folds")
    scores = calibrated(folds[0].task, np.concatenate([fold.probabilities for fold in folds]), saved["calibration"])
    gold = np.concatenate([fold.gold for fold in folds])
    assert saved["out_of_fold"]["examples"] == len(posts)
    assert saved["out_of_fold"]["macro_f1"] == pytest.approx(f1_score(gold, scores.argmax(1), average="macro"))


def test_folds_are_a_teacher_and_the_student_says_what_they_learnt(contest, tmp_path):
    flags = ["--train_file", contest / "train.csv", "--fragments", 50, "--max_steps", 2, "--output_dir", tmp_path]
    main(["distill", str(contest / "folds"), *map(str, flags)])
    assert f"Its teacher learnt {metrics_of(tmp_path)['test']['examples']} of" in (tmp_path / "README.md").read_text()


def test_folds_are_no_checkpoint_to_export(contest, tmp_path):
    with pytest.raises(SystemExit, match="is a folder of runs"):
        main(["export", str(contest / "folds"), str(tmp_path / "onnx")])


def test_thresholds_fitted_for_other_runs_are_not_applied(contest, tmp_path, capsys):
    folds = shutil.copytree(contest / "folds", tmp_path / "folds")
    first, second = folds.glob("*-fold?")
    shutil.rmtree(second)
    assert hftools.load(folds).predict("you clown") == hftools.load(first).predict("you clown")
    assert "is about other runs" in capsys.readouterr().err


def test_a_labelled_test_file_gets_the_score_that_evaluate_gives_the_folder(tmp_path):
    folds, labels = tmp_path / "folds", tmp_path / "test_labels.csv"
    files = [*write_contest(tmp_path), "--test_labels_file", labels]
    train("hasoc_task1", folds, *files, *KNN, "--operating_point", "recall 95%")
    scores = tmp_path / "scores.json"
    main(["evaluate", str(folds), str(tmp_path / "test.csv"), "--labels_file", str(labels), "--output", str(scores)])
    saved = described(folds)
    assert saved["test"]["confusion"] == json.loads(scores.read_bytes())["confusion"]
    assert saved["out_of_fold"]["per_class"]["HOF"]["recall"] >= 0.95
    assert hftools.load(folds).thresholds == saved["operating_point"]["thresholds"]


@pytest.mark.parametrize("name", ["submission.csv", "ensemble.json"])
def test_a_users_file_stops_the_folds_before_training(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit, match="no run here wrote it"):
        train("hasoc_task1", tmp_path, *write_contest(tmp_path), *KNN)
    assert (tmp_path / name).read_text() == "mine" and not list(tmp_path.glob("*-fold?"))


def test_taggers_with_different_tokenizers_vote(tiny_encoder, tmp_path):
    train(
        "hate_spans",
        tmp_path,
        "--model",
        f"bilstm,{tiny_encoder}",
        "--learning_rate",
        5e-3,
        "--frozen_layers=0",
        "--num_train_epochs",
        12,
    )
    posts = [row["text"] for row in sample_rows()[:30]]
    each = [hftools.load(run).answers(posts)[0] for run in sorted(tmp_path.glob("*-seed42"))]
    spans = hftools.load(tmp_path).answers(posts)[0]
    assert any(spans) and spans == list(map(vote, posts, zip(*each, strict=True), strict=True))
    assert described(tmp_path)["test"]["char_f1"] > 0


def test_other_runs_do_not_cost_a_folder_its_submission(tmp_path):
    files = write_contest(tmp_path)
    train("hasoc_task1", tmp_path / "runs", *files, *KNN)
    with pytest.raises(SystemExit, match="holds other runs"):
        train("hasoc_task1", tmp_path / "runs", *files[:2], "--model", "tfidf-knn", "--seeds", 2)
    assert (tmp_path / "runs/submission.csv").exists()
