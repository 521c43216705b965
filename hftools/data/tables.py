"""Files read as tables of posts."""

from pathlib import Path

from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from hftools.files.reading import open_table
from hftools.files.table import Table


def read_table(path: Path | str | InMemory, options: TableOptions = TableOptions()) -> Table:
    """Stream a file's rows; `-` is standard input. The table keeps `options`, and has `notes` once it is read."""
    return open_table(path, options)
