import json
from types import SimpleNamespace

import optuna
import pytest

from hftools.cli import main
from hftools.workflows.search import Pruning
from tests.contest import column, write_contest, write_csv
from tests.runs import metrics_of, train


def trials_in(folder):
    return json.loads((folder / "search.json").read_bytes())["trials"]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    flags = [*write_contest(folder), "--test_labels_file", folder / "test_labels.csv", "--model", "bow-dnn"]
    train("hasoc_task1", folder / "best", *flags, "--trials", 4)
    return folder, flags


def test_the_first_trial_is_the_defaults_and_the_yaml_file_repeats_the_best(searched):
    folder, flags = searched
    trials = trials_in(folder / "best")
    assert trials[0]["score"] == pytest.approx(train("hasoc_task1", folder / "plain", *flags)["validation"]["macro_f1"])
    best = max(trial["score"] for trial in trials if trial["state"] == "complete")
    assert metrics_of(folder / "best")["validation"]["macro_f1"] == pytest.approx(best)
    assert "num_train_epochs" not in trials[0]["settings"], "the command gave it"
    assert "<img" in (folder / "best/search.html").read_text()
    main(["train", "hasoc_task1", str(folder / "best/best.yaml"), "--output_dir", str(folder / "again")])
    assert (folder / "again/model.safetensors").read_bytes() == (folder / "best/model.safetensors").read_bytes()


def test_a_search_resumes_and_other_test_labels_change_nothing(searched, tmp_path, monkeypatch, capsys):
    folder, flags = searched
    wrong = [(post, "HOF" if n % 2 else "NOT") for n, post in enumerate(column(folder / "test.csv", "_id"))]
    labels = write_csv(tmp_path / "labels.csv", ["id", "label"], wrong)
    flags = [labels if flag == folder / "test_labels.csv" else flag for flag in flags] + ["--trials", 4]

    def interrupt_the_third(pruning, *_, **__):
        if pruning.trial.number == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Pruning, "on_step_end", interrupt_the_third)
        train("hasoc_task1", tmp_path / "run", *flags)
    with pytest.raises(SystemExit, match="cannot be resumed: --seed was 42, now 1"):
        train("hasoc_task1", tmp_path / "run", *flags, "--seed", 1)
    train("hasoc_task1", tmp_path / "run", *flags)
    assert "after 2 trials" in capsys.readouterr().err
    assert trials_in(tmp_path / "run") == trials_in(folder / "best")


@pytest.mark.parametrize(("score", "step", "stops"), [(0.5, 1, True), (0.9, 1, False), (0.5, 2, False)])
def test_a_trial_that_is_behind_is_stopped_unless_it_has_ended(score, step, stops):
    study = optuna.create_study(direction="maximize", pruner=optuna.pruners.MedianPruner(1))
    study.add_trial(optuna.trial.create_trial(value=0.7, intermediate_values={0: 0.7}))
    control, state = SimpleNamespace(should_training_stop=False), SimpleNamespace(global_step=step, max_steps=2)
    Pruning(study.ask(), "macro_f1").on_evaluate(None, state, control, {"eval_macro_f1": score})
    assert control.should_training_stop == stops


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "tfidf-knn", "--trials", 3], "needs a neural model"),
        (["--model", "cnn,lstm", "--trials", 3], "one model"),
        (["--model", "cnn", "--trials", 1], "at least 2"),
        (["--model", "cnn", "--trials", 2], "best.yaml would be replaced"),
    ],
)
def test_what_cannot_be_searched_is_refused(flags, message, tmp_path):
    (tmp_path / "best.yaml").write_text("seed: 1")
    with pytest.raises(SystemExit, match=message):
        train("hasoc_task1", tmp_path, *flags)
    assert [path.name for path in tmp_path.iterdir()] == ["best.yaml"]
