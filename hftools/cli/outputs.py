"""A check for the commands that write a file."""

from pathlib import Path

from hftools.errors import UserError
from hftools.workflows.ownership import model_made_of


def refuse_overwriting(output: Path | None, *inputs: Path | None) -> None:
    if not output:
        return
    if output.is_file() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise UserError(f"--output would replace the input, {output}. Choose another name.")
    if folder := model_made_of(output):
        raise UserError(f"--output {output} names a part of the model or run in {folder}. Choose another name.")
