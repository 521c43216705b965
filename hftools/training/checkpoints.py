"""Find the checkpoint to resume from, move checkpoints, and explain a failed save."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from hftools.errors import UserError
from hftools.files.atomic import atomic_file

STATE_FILE = "trainer_state.json"


def last_checkpoint(folder: Path) -> Path | None:
    """The newest one that was written to its end. The Trainer writes its state last."""
    return max(filter(is_whole, folder.glob("checkpoint-*")), key=step_of, default=None)


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("checkpoint-"))


def is_whole(checkpoint: Path) -> bool:
    try:
        return bool(json.loads((checkpoint / STATE_FILE).read_bytes()))
    except (OSError, ValueError):
        return False


def move_checkpoints(source: Path, target: Path) -> None:
    """Move those that our Trainer wrote. Their pickled arguments name our class, and are searched but never loaded."""
    for arguments in list(source.glob("checkpoint-*/training_args.bin")):
        checkpoint = arguments.parent
        if not re.fullmatch(r"checkpoint-\d+", checkpoint.name) or b"hftools.training" not in arguments.read_bytes():
            continue
        if is_whole(checkpoint):
            state = json.loads((checkpoint / STATE_FILE).read_bytes())
            if best := state.get("best_model_checkpoint"):
                with atomic_file(checkpoint / STATE_FILE) as file:
                    file.write(json.dumps(state | {"best_model_checkpoint": str(target / Path(best).name)}).encode())
        checkpoint.rename(target / checkpoint.name)


@contextmanager
def saving_to(folder: Path | str) -> Iterator[None]:
    """torch and safetensors each report a full disk in their own words."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        raise UserError(
            f"Could not write to {folder}; is the disk full? ({str(error).splitlines()[0]}) "
            "Earlier checkpoints are kept: make room, and the same command resumes."
        ) from error
