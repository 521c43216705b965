"""A check for the commands that write a file."""

from pathlib import Path

from hftools.errors import UserError


def refuse_overwriting(output: Path | None, *inputs: Path | None) -> None:
    if output and output.resolve() in [path.resolve() for path in inputs if path]:
        raise UserError(f"--output would replace the input, {output}. Choose another name.")
