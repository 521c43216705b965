import errno
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from transformers import Trainer, TrainerState

from hftools.workflows import finishing
from hftools.workflows.run_folder import RunFolder
from tests.runs import metrics_of, train

KILLED_WHILE_SAVING = """
import os, sys, torch
from hftools.cli import main

save = torch.save
def save_or_die(value, path):
    save(value, path)
    if str(path).endswith("checkpoint-14/optimizer.pt"):
        os.truncate(path, 100)
        os.kill(os.getpid(), 9)
torch.save = save_or_die
main()
"""


class Killed(BaseException):
    """Nothing in the product handles it, so it leaves on disk what a kill would."""


@pytest.fixture(scope="module")
def flags(tiny_encoder):
    return [
        "--model",
        str(tiny_encoder),
        "--num_train_epochs",
        "4",
        "--learning_rate",
        "3e-3",
        "--cyclical",
        "exp_range",
        "--use_cpu",
        "--joined_share",
        "0",
    ]


@pytest.fixture(scope="module")
def unbroken(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train("hasoc_task1", folder, *flags)
    return folder


def interrupt(monkeypatch, owner, name, call, folder, *flags, error=Killed, raises=Killed, match=None):
    original, calls = getattr(owner, name), count(1)

    def failing(*arguments, **options):
        if next(calls) == call:
            raise error
        return original(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(raises, match=match):
        patch.setattr(owner, name, failing)
        train("hasoc_task1", folder, *flags)


def assert_same_run(folder, unbroken):
    assert (folder / "model.safetensors").read_bytes() == (unbroken / "model.safetensors").read_bytes()
    assert metrics_of(folder)["validation"] == metrics_of(unbroken)["validation"]
    assert {path.name for path in folder.iterdir()} == {path.name for path in unbroken.iterdir()}


def test_kill_9_during_a_save_resumes_to_the_same_model(flags, unbroken, tmp_path, capsys):
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, "train", "hasoc_task1", "--output_dir", tmp_path, *flags]
    assert subprocess.run(command, capture_output=True).returncode == -9
    train("hasoc_task1", tmp_path, *flags)
    assert "from checkpoint-7" in capsys.readouterr().err
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize(
    "moment",
    [
        (Trainer, "training_step", 3),
        (Trainer, "training_step", 24),
        (TrainerState, "save_to_json", 3),
        (finishing, "write_report", 1),
        (Path, "replace", 4),
    ],
    ids=lambda moment: f"{moment[1]}-{moment[2]}",
)
def test_any_moment_resumes_to_the_same_model(moment, flags, unbroken, tmp_path, monkeypatch):
    interrupt(monkeypatch, *moment, tmp_path, *flags)
    assert not {"metrics.json", "config.json"} & {path.name for path in tmp_path.iterdir()}
    assert len(list(RunFolder(tmp_path).work.glob("checkpoint-*"))) <= 3
    train("hasoc_task1", tmp_path, *flags)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize(
    "more", [["--save_steps", 3], ["--lora"], ["--early_stopping_patience", 1, "--num_train_epochs", 30]], ids=str
)
@pytest.mark.parametrize(
    "moment", [(Trainer, "training_step", 12), (finishing, "write_report", 1)], ids=["midway", "end"]
)
def test_other_ways_of_training_resume_too(more, moment, flags, tmp_path, monkeypatch):
    assert train("hasoc_task1", tmp_path / "unbroken", *flags, *more)["train"]["epochs"] < 30
    interrupt(monkeypatch, *moment, tmp_path / "run", *flags, *more)
    train("hasoc_task1", tmp_path / "run", *flags, *more)
    assert_same_run(tmp_path / "run", tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("error", "message"), [(OSError(errno.ENOSPC, "No space left"), "is the disk full"), (KeyboardInterrupt(), "130")]
)
def test_a_full_disk_or_ctrl_c_loses_no_checkpoint(error, message, flags, unbroken, tmp_path, monkeypatch, capsys):
    interrupt(
        monkeypatch,
        Trainer,
        "_save_optimizer_and_scheduler",
        3,
        tmp_path,
        *flags,
        error=error,
        raises=SystemExit,
        match=message,
    )
    train("hasoc_task1", tmp_path, *flags)
    assert "from checkpoint-14" in capsys.readouterr().err
    assert_same_run(tmp_path, unbroken)


def test_changed_flags_or_data_are_refused(flags, tmp_path, monkeypatch):
    interrupt(monkeypatch, Trainer, "training_step", 9, tmp_path, *flags)
    with pytest.raises(SystemExit, match=r"--learning_rate was 0\.003, now 0\.001"):
        train("hasoc_task1", tmp_path, *flags, "--learning_rate", 1e-3)
    with pytest.raises(SystemExit, match="the data changed"):
        train("hasoc_task1", tmp_path, *flags, "--split_seed", 1)


def test_a_finished_run_is_replaced_only_when_asked_and_only_its_own_files(tmp_path):
    train("hasoc_task1", tmp_path, "--model", "tfidf-knn")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match="already holds a finished run"):
        train("hasoc_task1", tmp_path, "--model", "tfidf-knn")
    assert train("hasoc_task1", tmp_path, "--model", "bow-lr", "--overwrite_output_dir")["model"] == "bow-lr"
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "model.skops").exists()


def test_a_folder_of_the_users_own_is_not_trained_into_unasked(tmp_path):
    mine = tmp_path / "checkpoints/my_bert/tokenizer.json"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(SystemExit, match="already holds other files"):
        train("hasoc_task1", tmp_path, "--model", "bow-lr")
    train("hasoc_task1", tmp_path, "--model", "bow-lr", "--overwrite_output_dir")
    assert mine.read_text() == "mine"


def test_an_abandoned_overwrite_must_be_asked_for_again(tmp_path, monkeypatch):
    train("hasoc_task1", tmp_path, "--model", "bow-lr")
    interrupt(monkeypatch, Trainer, "training_step", 6, tmp_path, "--model", "bow-dnn", "--overwrite_output_dir")
    with pytest.raises(SystemExit, match="already holds a finished run"):
        train("hasoc_task1", tmp_path, "--model", "bow-dnn")
    assert metrics_of(tmp_path)["model"] == "bow-lr"


def test_two_runs_cannot_share_a_folder(tmp_path):
    record = {"arguments": {}, "fingerprints": {}, "recipe": "other", "world_size": 1}
    with RunFolder(tmp_path).claim(record, overwrite=False), pytest.raises(SystemExit, match="Another run"):
        train("hasoc_task1", tmp_path, "--model", "bow-lr")


def test_a_run_that_an_earlier_version_left_unfinished_is_named_and_kept(tmp_path):
    record = tmp_path / "checkpoints/run.json"
    record.parent.mkdir()
    record.write_text('{"recipe": "hasoc_task1", "arguments": {}}')
    with pytest.raises(SystemExit, match="an earlier hftools"):
        train("hasoc_task1", tmp_path, "--model", "bow-lr")
    assert record.exists()


def test_a_new_name_for_the_logs_does_not_stop_a_resume(flags, tmp_path, monkeypatch, capsys):
    interrupt(monkeypatch, Trainer, "training_step", 12, tmp_path, *flags)
    train("hasoc_task1", tmp_path, *flags, "--run_name", "second try")
    assert "Resuming" in capsys.readouterr().err


def test_another_error_while_saving_is_not_blamed_on_the_disk(flags, tmp_path, monkeypatch):
    error = RuntimeError("a bug")
    interrupt(
        monkeypatch, Trainer, "_save_optimizer_and_scheduler", 1, tmp_path, *flags, error=error, raises=RuntimeError
    )
