"""What `--output` may replace, and what it leaves behind."""

import json
import signal
import subprocess
import sys

import pytest

from hftools.cli import main
from hftools.cli.outputs import refuse_overwriting
from hftools.errors import UserError
from hftools.files.atomic import atomic_file
from tests.runs import train

WRITER = """
import sys, time
from pathlib import Path
from hftools.files.atomic import atomic_file
from hftools.errors import exit_on_user_error

with exit_on_user_error(), atomic_file(Path(sys.argv[1])) as file:
    file.write(b"a post\\n")
    print("writing", file=sys.stderr, flush=True)
    time.sleep(float(sys.argv[2]))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train("hasoc_task1", folder, "--model", "bow-lr")
    return folder


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("text,label\nyou idiot,HOF\nnice day,NOT\n")
    return path


@pytest.mark.parametrize("command", ["predict", "evaluate", "review", "compare"])
def test_no_command_writes_over_a_part_of_a_run(command, run, posts):
    inputs = [str(run)] if command == "compare" else [str(run), str(posts)]
    for path in [*run.iterdir(), run / "export.json", run / "checkpoints/hftools/run.json"]:
        with pytest.raises(SystemExit, match="names a part of the model or run"):
            main([command, *inputs, "--output", str(path)])


def test_exports_checkpoints_and_links_to_them_are_protected_too(run, tiny_encoder, tmp_path):
    main(["export", str(run), str(tmp_path / "export"), "--fp32"])
    (tmp_path / "link.json").symlink_to(run / "metrics.json")
    for path in [*(tmp_path / "export").iterdir(), *tiny_encoder.iterdir(), tmp_path / "link.json"]:
        with pytest.raises(UserError, match="names a part"):
            refuse_overwriting(path)


def test_other_names_in_a_run_and_the_same_names_elsewhere_are_free(run, posts, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    for output in [run / "scores.json", tmp_path / "metrics.json"]:
        for _ in range(2):
            main(["evaluate", str(run), str(posts), "--output", str(output)])
        assert json.loads(output.read_bytes())["examples"] == 2
        output.unlink()


@pytest.mark.parametrize("mode", [0o600, 0o664], ids=oct)
def test_a_replaced_file_and_its_partial_copy_have_its_mode(posts, tmp_path, mode):
    posts.chmod(mode)
    with atomic_file(posts) as file:
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [mode, mode]
        file.write(b"new")
    assert (posts.read_text(), posts.stat().st_mode & 0o777) == ("new", mode)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{}"])
def test_writing_to_a_redirected_stream_adds_to_its_log(tmp_path, name):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        command = [sys.executable, "-c", WRITER, name.format(stream.fileno()), "0"]
        subprocess.run(command, stdout=stream, pass_fds=[stream.fileno()], check=True)
    assert log.read_text() == "earlier\na post\n"


def test_a_kill_leaves_the_old_file_and_no_partial_one(posts, tmp_path):
    before = posts.read_bytes()
    with subprocess.Popen([sys.executable, "-c", WRITER, posts, "60"], stderr=subprocess.PIPE) as writer:
        assert writer.stderr.readline() == b"writing\n"
        writer.terminate()
        assert writer.wait() == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == [posts] and posts.read_bytes() == before
