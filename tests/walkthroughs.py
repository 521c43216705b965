"""The commands in a page of the manual, so that a test can run what a reader would type."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
RECIPE_SCRIPT = re.compile(r"^(?:accelerate launch|python) recipes/(\w+)\.py")


def commands_in(page):
    """The words of each command in the page's `sh` blocks. A recipe's script comes as `hftools train RECIPE`."""
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    lines = (line.strip() for block in blocks for line in block.replace("\\\n", " ").splitlines())
    commands = (shlex.split(RECIPE_SCRIPT.sub(r"hftools train \1", line), comments=True) for line in lines)
    return [words for words in commands if words]
