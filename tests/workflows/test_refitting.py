import json
from dataclasses import replace

import pytest

from hftools.data.duplicates import duplicate_key
from hftools.workflows.launch import launch
from hftools.workflows.training import find_recipe
from tests.runs import train
from tests.tiny import sample_rows

FLAGS = ["--model", "tfidf-lr", "--num_train_epochs", 8]


def test_a_refit_learns_every_post_as_its_rehearsal_chose_and_says_whose_scores_it_has(tmp_path):
    flags = [*FLAGS, "--test_size", 0, "--operating_point", "recall 90%", "--metric_for_best_model", "accuracy"]
    plain, refit = (
        train("hasoc_task1", tmp_path / "plain", *flags),
        train("hasoc_task1", tmp_path / "all", *flags, "--refit"),
    )
    posts = len({duplicate_key(row["text"]) for row in sample_rows()})
    assert refit["train"]["examples"] == plain["train"]["examples"] + plain["validation"]["examples"] == posts
    best = max(plain["train"]["history"], key=lambda entry: entry.get("eval_accuracy", 0))
    assert refit["train"]["epochs"] == pytest.approx(best["epoch"]) and best["epoch"] < 8
    assert not any("eval_loss" in entry for entry in refit["train"]["history"])
    assert refit["train"]["calibration"] == plain["train"]["calibration"]
    assert refit["test"]["confusion"] == plain["validation"]["confusion"]
    for name, words in {"plain": "not on test posts", "all": "has no score of its own"}.items():
        card = (tmp_path / name / "README.md").read_text()
        assert words in card and words in (tmp_path / name / "report.html").read_text()
        assert "split: validation" in card and "took no part" not in card and "held on test data" not in card
    assert not (tmp_path / "all/checkpoints").exists()


def test_refits_of_several_seeds_are_an_ensemble_with_validation_scores(tmp_path):
    train("hasoc_task1", tmp_path, "--model", "tfidf-forest", "--refit", "--test_size", 0, "--seeds", 2)
    assert json.loads((tmp_path / "ensemble.json").read_bytes()).keys() & {"validation", "test"} == {"validation"}
    assert "so they run high" in (tmp_path / "comparison.html").read_text()


def test_an_interrupted_refit_keeps_its_rehearsal(tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("hftools.workflows.launch.follow_rehearsal", interrupt)
        train("hasoc_task1", tmp_path, *FLAGS, "--refit")
    assert train("hasoc_task1", tmp_path, *FLAGS, "--refit")["test"]["examples"]
    assert capsys.readouterr().err.count("First the rehearsal") == 1


def test_a_refit_is_tested_on_test_posts_that_it_did_not_learn(tmp_path):
    metrics = train("hasoc_task1", tmp_path, "--model", "tfidf-knn", "--refit")
    seen = json.loads((tmp_path / "seen_posts.json").read_bytes())
    assert (len(seen["tested"]), seen["validated"]) == (metrics["test"]["examples"], [])
    # A nearest-neighbour model makes no mistake on the posts that it learnt.
    assert metrics["validation"]["accuracy"] < 1 and metrics["scores_from"] is None


def test_a_recipe_that_passes_no_callbacks_still_stops_where_its_rehearsal_did_best(tmp_path):
    recipe = find_recipe("hasoc_task1")
    copied = replace(recipe, train=lambda run: recipe.train(replace(run, callbacks=None)))
    flags = [*FLAGS, "--metric_for_best_model", "accuracy", "--refit", "--output_dir", tmp_path]
    launch(copied, list(map(str, flags)))
    assert json.loads((tmp_path / "metrics.json").read_bytes())["train"]["epochs"] < 8
