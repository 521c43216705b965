"""Training from Python."""

import subprocess
import sys
from importlib.metadata import version

import pandas as pd
import pytest
from datasets import ClassLabel, Dataset
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.nn.functional import cross_entropy
from transformers import TrainerCallback

import hftools
from hftools.cli import main
from hftools.data.schema import Task
from hftools.models.building import build_model
from hftools.training.trainer import HateTrainer
from hftools.workflows.recipe import Recipe
from tests.tiny import sample_rows

QUICK = {"model": "bow-lr", "num_train_epochs": 2, "disable_tqdm": True}
IN_A_KERNEL = """
import ctypes, os, sys, torch, hftools
from pathlib import Path
def forbid(*_):
    sys.exit("the host process was changed")
os.execv = forbid
torch.cuda.device_count = lambda: 2
import hftools.models.memory
hftools.models.memory.ctypes = None
sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json"]
for name in "ab":
    run = hftools.train("hasoc_task1", model="bow-lr", num_train_epochs=1, output_dir=name)
    print(run.predict("hi")[0]["prediction"])
"""


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(sample_rows())[["text", "task_1"]]


def test_a_frame_a_dataset_and_a_path_train_the_same_model(frame, tmp_path):
    frame.to_csv(tmp_path / "posts.csv", index=False)
    dataset = Dataset.from_pandas(frame).cast_column("task_1", ClassLabel(names=["HOF", "NOT"]))
    forms = {"frame": frame, "dataset": dataset, "path": tmp_path / "posts.csv"}
    runs = [hftools.train("hasoc_task1", data, output_dir=tmp_path / name, **QUICK) for name, data in forms.items()]
    assert len({(run.path / "model.safetensors").read_bytes() for run in runs}) == 1
    assert runs[0].metrics["test"]["macro_f1"] > runs[0].metrics["test"]["majority_baseline"]["macro_f1"]
    assert runs[0].predict(frame["text"][:3]) == hftools.load(runs[1].path).predict(dataset["text"][:3])


def test_held_out_frames_are_used_and_an_unlabelled_one_gets_a_submission(frame, tmp_path):
    unlabelled = pd.DataFrame({"id": [7, 8], "text": ["you utter clown", "see you at noon"]})
    run = hftools.train("hasoc_task1", frame[40:], frame[:40], unlabelled, output_dir=tmp_path, **QUICK)
    assert run.metrics["validation"]["examples"] == 40
    assert pd.read_csv(tmp_path / "submission.csv")["id"].tolist() == [7, 8]


def test_several_runs_come_back_by_name(tmp_path):
    result = hftools.train("hasoc_task1", seeds=2, output_dir=tmp_path, **QUICK)
    assert list(result.metrics) == [run.path.name for run in result.runs] == ["bow-lr-seed42", "bow-lr-seed43"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"recipe": "hasoc"}, "Expected a recipe"),
        ({"learnign_rate": 1}, "unrecognized"),
        ({"model": "tfidf-knn", "num_train_epochs": None, "compute_metrics": dict}, "need a Trainer"),
        ({"train_data": ["a post"]}, "Expected a DataFrame"),
        ({"train_data": pd.DataFrame({"text": ["a b", "c d"], "label": ["HOF", None]})}, "train_data, row 2"),
        ({"train_data": "a.csv", "train_file": "b.csv"}, "not both"),
    ],
)
def test_bad_input_raises(arguments, message, tmp_path):
    with pytest.raises(hftools.UserError, match=message):
        hftools.train(**{"recipe": "hasoc_task1", "output_dir": tmp_path} | QUICK | arguments)


@pytest.mark.parametrize(("recipe", "model", "outputs"), [("davidson", "bow-lr", 3), ("hate_spans", "bilstm", 3)])
def test_callbacks_run_and_a_metric_of_ones_own_chooses_the_checkpoint(recipe, model, outputs, tmp_path):
    scores, seen = iter([1.0, 3.0, 2.0]), []

    def compute_metrics(prediction):
        assert prediction.predictions.shape == (len(prediction.label_ids), outputs)
        return {"mine": next(scores)}

    class Watch(TrainerCallback):
        def on_evaluate(self, args, state, control, metrics, **_):
            seen.append(metrics["eval_mine"])

        def on_train_end(self, args, state, control, **_):
            seen.append(state.best_global_step / state.global_step)

    flags = {"model": model, "num_train_epochs": 3, "metric_for_best_model": "mine", "output_dir": tmp_path}
    hftools.train(recipe, callbacks=[Watch()], compute_metrics=compute_metrics, **flags)
    assert seen == pytest.approx([1, 3, 2, 2 / 3])


def test_a_recipes_own_loss_is_what_is_learnt(tmp_path):
    def upside_down(outputs, labels, num_items_in_batch):
        return cross_entropy(outputs.logits, 1 - labels, reduction="sum") / num_items_in_batch

    def train(run):
        model, tokenizer = build_model(run.model, run.cleaning, run.corpus)
        data = run.corpus.splits
        trainer = HateTrainer(
            model, run.training, data["train"], data["validation"], tokenizer, compute_loss_func=upside_down
        )
        trainer.train()
        return trainer

    run = hftools.train(Recipe("mine", Task.SINGLE_LABEL, train, QUICK), output_dir=tmp_path)
    assert run.metrics["test"]["auc"] < 0.4


def test_tensorboard_gets_the_validation_scores(tmp_path):
    run = hftools.train("hasoc_task1", report_to=["tensorboard"], output_dir=tmp_path, **QUICK)
    [events] = tmp_path.rglob("events.out.tfevents.*")
    logged = [event.value for event in EventAccumulator(str(events)).Reload().Scalars("eval/macro_f1")]
    assert max(logged) == pytest.approx(run.metrics["validation"]["macro_f1"])


def test_it_trains_twice_in_a_notebooks_process_and_leaves_that_alone(tmp_path):
    done = subprocess.run([sys.executable, "-c", IN_A_KERNEL], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    first, second = done.stdout.split()
    assert first == second


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"hftools {version('hftools')}\n"


def test_a_best_metric_that_compute_metrics_lacks_is_refused(tmp_path):
    flags = {"compute_metrics": lambda _: {"x": 1.0}, "metric_for_best_model": "y"}
    with pytest.raises(hftools.UserError, match=r"must be one of loss, .*, x"):
        hftools.train("hasoc_task1", output_dir=tmp_path, **flags, **QUICK)


def test_dicts_are_flags_and_several_runs_predict_together(tmp_path):
    rows = [(f"post number {n}", "HOF" if n % 2 else "NOT", "en" if n < 60 else "de") for n in range(100)]
    posts = pd.DataFrame(rows, columns=["text", "label", "lang"])
    flags = {"label_map": {"HOF": "hate", "NOT": "fine"}, "where": {"lang": "en"}, "seeds": 2}
    result = hftools.train("hasoc_task1", posts, output_dir=tmp_path, **flags, **QUICK)
    assert result.runs[0].metrics["test"]["examples"] == 12
    assert set(result.runs[0].predict("hi")[0]["scores"]) == {"hate", "fine"}
    each = [run.predict("hi")[0]["scores"]["hate"] for run in result.runs]
    assert result.predict("hi")[0]["scores"]["hate"] == pytest.approx(sum(each) / 2)
    assert result.ensemble_metrics["test"]["examples"] == 12
