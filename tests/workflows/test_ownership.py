"""Training deletes or replaces only what hftools wrote."""

import json
import os

import pytest

from hftools.cli import main
from hftools.errors import UserError
from hftools.workflows import finishing, launch
from tests.runs import train

OVERWRITE = "--overwrite_output_dir"


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('{"by": "me"}')


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def quick_run(folder, *flags):
    return train("hasoc_task1", folder, "--model", "bow-lr", *flags)


def failed_run(folder, monkeypatch, *flags):
    def fail(*_):
        raise UserError("It failed.")

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="It failed"):
        patch.setattr(launch, "finish", fail)
        quick_run(folder, *flags)


def test_overwriting_keeps_every_file_of_the_users(tmp_path):
    saved = [f"checkpoints/{folder}/trainer_state.json" for folder in ("checkpoint-7", "checkpoint-100", "final")]
    put(tmp_path, *saved, "checkpoints/run.json", "audit.html", "audit.json", "adapter/notes.txt", "train.py")
    mine = contents(tmp_path)
    for _ in range(2):
        assert quick_run(tmp_path, OVERWRITE, "--num_train_epochs", 4)
        assert mine.items() <= contents(tmp_path).items()


@pytest.mark.parametrize(
    "name",
    [
        *("README.md", "metrics.json", "run.json", "config.json", "report.html"),
        *("export.json", "adapter_config.json", "bag.py", "base.py", "checkpoints"),
    ],
)
def test_a_users_file_in_the_way_is_named_before_training(tmp_path, name, capsys):
    put(tmp_path, name)
    with pytest.raises(SystemExit, match=f"holds {name}, which no run here wrote"):
        quick_run(tmp_path, OVERWRITE)
    assert contents(tmp_path) == {name: b'{"by": "me"}'}
    assert "Training" not in capsys.readouterr().err


def test_a_card_that_the_user_has_replaced_is_theirs(tmp_path):
    quick_run(tmp_path)
    put(tmp_path, "README.md")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=r"holds README\.md"):
        quick_run(tmp_path, OVERWRITE)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("flags", [[], ["--save_strategy", "no"]], ids=["checkpoints", "none"])
def test_a_failed_run_does_not_turn_the_guard_off(tmp_path, monkeypatch, flags):
    failed_run(tmp_path, monkeypatch, *flags)
    put(tmp_path, "README.md")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=r"holds README\.md"):
        quick_run(tmp_path, *flags)
    assert contents(tmp_path) == before


def test_a_failed_run_with_nothing_to_resume_leaves_nothing(tmp_path, monkeypatch):
    failed_run(tmp_path, monkeypatch, "--save_strategy", "no")
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_during_training_is_kept_and_so_is_the_training(tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"holds README\.md"):
        patch.setattr(finishing, "write_report", lambda *_: put(tmp_path, "README.md"))
        quick_run(tmp_path)
    assert (tmp_path / "README.md").rename(tmp_path / "MINE.md").read_text() == '{"by": "me"}'
    assert quick_run(tmp_path)
    assert "Resuming" in capsys.readouterr().err


@pytest.mark.parametrize("older_record", [False, True])
def test_our_adapter_and_audit_go_with_their_run(tiny_encoder, tmp_path, older_record):
    run, posts = tmp_path / "run", tmp_path / "posts.csv"
    train("hasoc_task1", run, "--model", tiny_encoder, "--lora", "--max_steps", 1)
    posts.write_text("text,label\nyou idiot,HOF\nnice day,NOT\n")
    main(["audit", str(run), "--no_suite", "--file", str(posts), "--update_card"])
    if older_record:
        record = json.loads((run / "run.json").read_bytes())
        (run / "run.json").write_text(json.dumps(record | {"files": [name.split("/")[0] for name in record["files"]]}))
    put(run, "adapter/notes.txt")
    quick_run(run, OVERWRITE)
    assert [name for name in contents(run) if name.startswith(("adapter", "audit"))] == ["adapter/notes.txt"]


def test_several_runs_replace_our_comparison_but_not_the_users(tmp_path):
    put(tmp_path, "comparison.html")
    with pytest.raises(SystemExit, match=r"comparison\.html would be replaced"):
        quick_run(tmp_path, "--seeds", 2, OVERWRITE)
    assert contents(tmp_path) == {"comparison.html": b'{"by": "me"}'}
    (tmp_path / "comparison.html").unlink()
    quick_run(tmp_path, "--seeds", 2)
    first = (tmp_path / "comparison.html").read_bytes()
    quick_run(tmp_path, "--seeds", 3)
    assert (tmp_path / "comparison.html").read_bytes() != first


def test_a_runs_files_follow_the_umask_and_replaced_ones_keep_their_mode(tmp_path):
    def modes():
        return {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}

    umask = os.umask(0o027)
    try:
        quick_run(tmp_path)
        assert set(modes().values()) == {0o640}
        (tmp_path / "report.html").chmod(0o600)
        before = modes()
        quick_run(tmp_path, OVERWRITE)
        assert modes() == before
    finally:
        os.umask(umask)
