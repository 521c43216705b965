"""A run's folder: claimed before training, and filled only when everything is ready."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hftools.errors import UserError
from hftools.inference.loading import EXPORT_FILE
from hftools.training.checkpoints import STATE_FILE, last_checkpoint

RECORD_FILE = "run.json"
METRICS_FILE = "metrics.json"
LOCK_FILE = ".lock"
LOG_SUFFIXES = (".log", ".out", ".err")
# Without config.json nothing loads, and without metrics.json no run is finished. They arrive last and leave first.
DECISIVE_FILES = ["config.json", METRICS_FILE]
# Flags that change where and how a run is reported, not what is trained.
INCIDENTAL_FLAGS = (
    "output_dir",
    "overwrite_output_dir",
    "resume_from_checkpoint",
    "push_to_hub",
    "hub_",
    "disable_tqdm",
    "report_to",
    "log_level",
)


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n", encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / RECORD_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def differences(earlier: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """What would make the two runs train differently."""
    before, now = earlier.get("arguments", {}), json.loads(json.dumps(current["arguments"], default=str))
    changed = [
        f"--{name} was {before.get(name, 'not given')}, now {now.get(name, 'not given')}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name) and not name.startswith(INCIDENTAL_FLAGS)
    ]
    subjects = {
        "fingerprints": "the data",
        "inputs": "a model or file that it starts from",
        "recipe": "the recipe",
        "world_size": "the number of processes",
    }
    return changed + [f"{subject} changed" for key, subject in subjects.items() if earlier.get(key) != current.get(key)]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / "checkpoints"
        self.staging = self.work / "final"

    def holds(self, record: dict[str, Any]) -> bool:
        """Whether this very run has already finished here."""
        return (self.path / METRICS_FILE).exists() and not differences(read_record(self.path), record)

    @contextmanager
    def claim(self, record: dict[str, Any], overwrite: bool) -> Iterator[None]:
        """Keep the folder for this run, refusing to mix it up with another run or the user's own files."""
        changed = differences(read_record(self.work), record)
        if not overwrite and (obstacle := self.obstacle(changed)):
            raise UserError(f"{self.path} {obstacle}. Choose another --output_dir, or pass --overwrite_output_dir.")
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / LOCK_FILE).acquire(timeout=0)
        except Timeout:
            raise UserError(f"Another run is training into {self.path}. Choose another --output_dir.") from None
        with lock:
            if changed:
                self.remove_checkpoints()
                write_json(self.work / RECORD_FILE, record)
            shutil.rmtree(self.staging, ignore_errors=True)
            yield

    def obstacle(self, changed: list[str]) -> str | None:
        if (self.path / METRICS_FILE).exists():
            return "already holds a finished run"
        if changed and last_checkpoint(self.work):
            return f"holds an unfinished run that cannot be resumed: {'; '.join(changed)}"
        if not read_record(self.work):
            files = (path for path in self.path.rglob("[!.]*") if path.is_file() and path.suffix not in LOG_SUFFIXES)
            if found := next(files, None):
                return f"already holds other files, such as {found.relative_to(self.path)}"
        return None

    def remove_checkpoints(self) -> None:
        for checkpoint in self.work.glob("checkpoint-*"):
            (checkpoint / STATE_FILE).unlink(missing_ok=True)  # So that half of one is never taken for whole.
            shutil.rmtree(checkpoint)

    def publish(self, record: dict[str, Any]) -> None:
        """Move the staged files into place, in place of those of the run before."""
        names = sorted({path.name for path in self.staging.iterdir()} - set(DECISIVE_FILES))
        write_json(self.staging / RECORD_FILE, record | {"files": names})
        for name in reversed(DECISIVE_FILES):
            (self.path / name).unlink(missing_ok=True)
        outdated = {*read_record(self.path).get("files", []), *names, "audit.json", "audit.html", EXPORT_FILE}
        for path in self.path.iterdir():
            if path.name in outdated:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name in [RECORD_FILE, *names, *DECISIVE_FILES]:
            (self.staging / name).replace(self.path / name)
        self.remove_checkpoints()
        self.staging.rmdir()
        for name in (RECORD_FILE, LOCK_FILE):
            (self.work / name).unlink(missing_ok=True)
        with suppress(OSError):  # TensorBoard's logs, if there are any, stay.
            self.work.rmdir()
