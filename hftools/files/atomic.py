"""Files that appear whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from hftools.errors import UserError


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes `path` only if the block ends without an error."""
    if path.is_dir():
        raise UserError(f"Expected the name of a file to write, but {path} is a folder.")
    descriptor = descriptor_named(path)
    if descriptor is not None or (path.exists() and not path.is_file()):
        # Renaming would replace a pipe or a device, and opening /dev/stdout again would empty the log behind it.
        sys.stdout.flush()
        with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with partial.open("wb") as file:
            if path.exists():
                copy_access(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Fill a temporary folder, which becomes `path` only if the block ends without an error."""
    refuse_existing_folder(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        folder = Path(scratch, path.name)
        folder.mkdir()
        yield folder
        if path.exists():
            copy_access(path, folder)
        folder.replace(path)


def refuse_existing_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists. Choose a new folder.")


def descriptor_named(path: Path) -> int | None:
    """The open file descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    if not path.exists():
        return None
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return descriptor_named(path.parent / path.readlink()) if path.is_symlink() else None


def copy_access(source: Path, target: Path) -> None:
    """Let those read `target` who can read `source`, and nobody else."""
    wanted = source.stat()
    for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
        with suppress(OSError):
            os.chown(target, owner, group)
    same_group = target.stat().st_gid == wanted.st_gid
    with suppress(OSError):  # Some mounted drives have no modes.
        target.chmod(wanted.st_mode & (0o777 if same_group else 0o707))
