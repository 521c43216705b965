import json
import re

import numpy as np
import pytest

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.tasks import TASKS
from hftools.workflows.comparison import compare
from tests.made_up_runs import made_up_scored, save_made_up_run

FOLDS = [range(100), range(100, 200)]


def rows_of(table, name):
    return [re.split(r"\s{2,}", line)[1:] for line in table.splitlines() if line.startswith(f"{name}  ")]


@pytest.mark.parametrize("task", TASKS)
def test_a_real_gap_is_told_from_chance(task, tmp_path):
    for seed, (model, skill) in enumerate([("weak", 0.3), ("good", 2.5), ("<twin>", 2.5)]):
        save_made_up_run(tmp_path / str(seed), made_up_scored(task, skill=skill, seed=seed), model)
    table = compare([tmp_path], tmp_path / "pages" / "comparison.html")
    assert table.splitlines()[3].startswith("weak")
    assert rows_of(table, "weak")[1][-1] == "worse"
    assert table.count("no clear difference") == 1
    page = (tmp_path / "pages" / "comparison.html").read_text(encoding="utf-8")
    assert page.count("<img") == 5
    assert "&lt;twin&gt;" in page


def test_seeds_of_one_model_give_a_mean_and_spread_and_no_run_counts_twice(tmp_path):
    runs = [save_made_up_run(tmp_path / str(seed), made_up_scored(seed=seed), seed=seed) for seed in range(3)]
    scores = [json.loads((run / "metrics.json").read_text())["test"]["macro_f1"] for run in runs]
    [row] = rows_of(compare([tmp_path, runs[0]], None), "tiny")
    assert row[:2] == ["3", f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}"]


def test_other_flags_make_another_contender(tmp_path):
    save_made_up_run(tmp_path / "a", made_up_scored(), augment=None)
    save_made_up_run(tmp_path / "b", made_up_scored(skill=5), augment="swap")
    assert "Against tiny (augment=swap)" in compare([tmp_path], None)


def test_folds_compare_only_when_every_model_has_them_all(tmp_path):
    for model, skill in [("weak", 0.3), ("good", 3)]:
        for fold, posts in enumerate(FOLDS):
            scored = made_up_scored(posts=posts, skill=skill)
            save_made_up_run(tmp_path / model / str(fold), scored, model, folds=2, num_train_epochs=3 + fold)
    assert rows_of(compare([tmp_path], None), "weak")[1][-1] == "worse"
    with pytest.raises(UserError, match="different data"):
        compare([tmp_path / "weak", tmp_path / "good" / "0"], None)


def test_runs_tested_on_different_data_are_refused(tmp_path):
    for model, posts in zip("ab", FOLDS, strict=True):
        save_made_up_run(tmp_path / model, made_up_scored(posts=posts), model)
    with pytest.raises(UserError, match="different data"):
        compare([tmp_path], None)


@pytest.mark.parametrize("file", ["metrics.json", "run.json", "test_predictions.json"])
def test_a_damaged_or_unfinished_run_is_named(file, tmp_path):
    run = save_made_up_run(tmp_path / "broken", made_up_scored())
    (run / file).write_text("[1]")
    with pytest.raises(UserError, match=r"broken.*again"):
        compare([run], None)
    (run / file).unlink()
    with pytest.raises(UserError, match="broken to be a finished run"):
        compare([run], None)


@pytest.mark.parametrize("task", TASKS)
def test_the_baseline_is_that_of_the_posts_that_the_runs_share(task, tmp_path):
    shared = [post for post in range(60) if post % 2]
    for model, more, skill in [("good", range(300, 600, 6), 4), ("backwards", range(1000, 1030, 3), -4)]:
        save_made_up_run(tmp_path / model, made_up_scored(task, [*shared, *more], skill), model)
    scores = made_up_scored(task, shared).measure()
    baseline, table = scores.get("majority_baseline") or scores["baseline"], compare([tmp_path], None)
    assert rows_of(table, f'Always "{baseline["answer"]}"')[0][1] == f"{baseline[task.headline]:.3f}"
    assert "constant answer: good" not in table
    assert task is Task.MULTI_LABEL or "No better than that constant answer: backwards." in table
