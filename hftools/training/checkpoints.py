"""Find the checkpoint to resume from, and explain a full disk."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from hftools.errors import UserError

STATE_FILE = "trainer_state.json"
# In the words of the system, and of torch.save.
FULL_DISK = re.compile("No space left|quota exceeded|File too large|file write failed|unexpected pos")


def last_checkpoint(folder: Path) -> Path | None:
    """The newest one that was written to its end. The Trainer writes its state last."""
    return max(filter(is_whole, folder.glob("checkpoint-*")), key=step_of, default=None)


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def is_whole(checkpoint: Path) -> bool:
    try:
        return bool(json.loads((checkpoint / STATE_FILE).read_bytes()))
    except OSError, ValueError:
        return False


@contextmanager
def saving_to(folder: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        if not FULL_DISK.search(str(error)):
            raise
        raise UserError(
            f"Could not write to {folder}; is the disk full? ({str(error).splitlines()[0]}) "
            "Earlier checkpoints are kept: make room, and the same command resumes."
        ) from error
