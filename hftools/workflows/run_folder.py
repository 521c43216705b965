"""A run's folder: claimed before training, and filled only when everything is ready."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hftools.errors import UserError
from hftools.evaluation.saved_runs import training_flags
from hftools.files.atomic import atomic_file, copy_access
from hftools.models.names import TAGGER_FOLDER
from hftools.training.checkpoints import STATE_FILE, last_checkpoint
from hftools.workflows.ownership import (
    METRICS_FILE,
    MODEL_FILES,
    RECORD_FILE,
    RESULT_FILES,
    SEARCH_FILES,
    WORK_FOLDER,
    is_signed,
    read_record,
    run_files,
)

LOCK_FILE = ".lock"
LOG_SUFFIXES = (".log", ".out", ".err")
# Without config.json nothing loads, and without metrics.json no run is finished. They arrive last and leave first.
DECISIVE_FILES = ["config.json", METRICS_FILE]


def write_json(path: Path, value: Any) -> None:
    with atomic_file(path) as file:
        file.write(f"{json.dumps(value, indent=2, ensure_ascii=False, default=str)}\n".encode())


def differences(earlier: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """What would make the two runs train differently."""
    before = training_flags(earlier) if earlier else {}
    now = json.loads(json.dumps(training_flags(current), default=str))
    changed = [
        f"--{name} was {before.get(name, 'not given')}, now {now.get(name, 'not given')}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name)
    ]
    subjects = {
        "fingerprints": "the data",
        "inputs": "a model or file that it starts from",
        "recipe": "the recipe",
        "world_size": "the number of processes",
    }
    return changed + [f"{subject} changed" for key, subject in subjects.items() if earlier.get(key) != current.get(key)]


@contextmanager
def locked(work: Path) -> Iterator[None]:
    try:
        lock = FileLock(work / LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another run is training into {work}. Choose another --output_dir.") from None
    with lock:
        try:
            yield
        finally:
            (work / LOCK_FILE).unlink(missing_ok=True)


def remove_empty_folders(folder: Path, top: Path) -> None:
    """Remove the folder and those above it, up to `top`, while they are empty."""
    with suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / WORK_FOLDER
        # Only the owner can enter it, since the files get their modes just before they move into place.
        self.private = self.work / "private"
        self.staging = self.private / "final"
        # A run of its own, which moves beside the classifier when that is finished.
        self.tagger = self.work / TAGGER_FOLDER
        self.rehearsal = self.work / "rehearsal"

    @property
    def finished(self) -> bool:
        return METRICS_FILE in run_files(self.path)

    def holds(self, record: dict[str, Any]) -> bool:
        """Whether this very run has already finished here."""
        return self.finished and not differences(read_record(self.path), record)

    @contextmanager
    def claim(self, record: dict[str, Any], overwrite: bool, extra_files: Iterable[str] = ()) -> Iterator[None]:
        """Keep the folder for this run, refusing to mix it up with another run or the user's own files.

        `extra_files` are those that this run will write besides a model and its results.
        """
        self.refuse_users_files([*RESULT_FILES, *MODEL_FILES, *extra_files])
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self.work):
                changed = differences(read_record(self.work), record)
                if not overwrite and (obstacle := self.obstacle(changed)):
                    raise self.refusal(obstacle)
                if changed:
                    self.remove_checkpoints()
                    write_json(self.work / RECORD_FILE, record)
                shutil.rmtree(self.private, ignore_errors=True)
                self.private.mkdir(mode=0o700)
                try:
                    yield
                finally:
                    shutil.rmtree(self.private, ignore_errors=True)
                    if not any(self.work.glob("checkpoint-*")):
                        (self.work / RECORD_FILE).unlink(missing_ok=True)
        finally:
            remove_empty_folders(self.work, self.path)  # TensorBoard's logs, if there are any, stay.

    def refusal(self, obstacle: str) -> UserError:
        return UserError(f"{self.path} {obstacle}. Choose another --output_dir, or pass --overwrite_output_dir.")

    def refuse_users_files(self, patterns: list[str]) -> None:
        found = {path.relative_to(self.path).as_posix() for pattern in patterns for path in self.path.glob(pattern)}
        folders = {str(parent) for pattern in [*patterns, WORK_FOLDER] for parent in Path(pattern).parents}
        found |= {name for name in folders - {"."} if (self.path / name).is_file()}
        if theirs := sorted(found - run_files(self.path)):
            raise UserError(
                f"{self.path} holds {', '.join(theirs)}, which no run here wrote. This run would replace that, "
                "or load it as its own. Move what is in the way, or choose another --output_dir."
            )

    def obstacle(self, changed: list[str]) -> str | None:
        if self.finished:
            return "already holds a finished run"
        if not changed:
            return None
        if read_record(self.work.parent):
            return "holds a run that an earlier hftools, whose cleaning differs, left unfinished"
        if last_checkpoint(self.work):
            return f"holds an unfinished run that cannot be resumed: {'; '.join(changed)}"
        ours = {self.path / name for name in run_files(self.path)}
        ours |= {self.path / name for name in SEARCH_FILES if is_signed(self.path / name)}
        for path in self.path.rglob("[!.]*"):
            if (
                path.is_file()
                and path.suffix not in LOG_SUFFIXES
                and path not in ours
                and self.work not in path.parents
            ):
                return f"already holds other files, such as {path.relative_to(self.path)}"
        return None

    def remove_checkpoints(self) -> None:
        for checkpoint in self.work.glob("checkpoint-*"):
            (checkpoint / STATE_FILE).unlink(missing_ok=True)  # So that half of one is never taken for whole.
            shutil.rmtree(checkpoint)

    def publish(self, record: dict[str, Any]) -> None:
        """Move the staged files into place, in place of those of the run before."""
        staged = {path.relative_to(self.staging).as_posix() for path in self.staging.rglob("*") if path.is_file()}
        names = sorted(staged - {*DECISIVE_FILES})
        write_json(self.staging / RECORD_FILE, record | {"files": names})
        arriving, leaving = [RECORD_FILE, *names, *DECISIVE_FILES], run_files(self.path)
        self.refuse_users_files([*arriving, *MODEL_FILES])  # One may have appeared during training.
        for name in reversed(arriving):
            # safetensors ignores the umask, which the new record has followed.
            copy_access(self.path / name if name in leaving else self.staging / RECORD_FILE, self.staging / name)
        # The old record stays until the new one replaces it, so that a kill leaves no file unaccounted for.
        for name in [*reversed(DECISIVE_FILES), *leaving - {RECORD_FILE}]:
            (self.path / name).unlink(missing_ok=True)
            remove_empty_folders((self.path / name).parent, self.path)
        for name in arriving:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.staging / name).replace(self.path / name)
        self.remove_checkpoints()
        for inner in (self.tagger, self.rehearsal):
            shutil.rmtree(inner, ignore_errors=True)
