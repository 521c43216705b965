"""A pandas DataFrame or a `datasets.Dataset`, standing in for a file."""

from itertools import chain
from pathlib import Path
from typing import Any

from hftools.errors import UserError
from hftools.files.binary_files import class_names
from hftools.files.table import Row, Table


class InMemory:
    """It goes wherever a path does. Messages and records call it by its name."""

    def __init__(self, name: str, data: Any) -> None:
        self.name, self.data = name, data
        if not (hasattr(data, "itertuples") or hasattr(data, "features")):
            raise UserError(f"Expected a DataFrame, a Dataset or a path as {name}, but found a {type(data).__name__}.")

    def __fspath__(self) -> str:
        return self.name

    __str__ = __fspath__

    def table(self) -> Table:
        if hasattr(self.data, "features"):
            batches = (batch.to_pylist() for batch in self.data.with_format("arrow").iter(2048))
            rows = map(Row._make, enumerate(chain.from_iterable(batches), 1))
            return Table(Path(self), self.data.column_names, rows, class_names(self.data.features.to_dict()))
        columns = list(map(str, self.data.columns))
        cells = self.data.astype(object).where(self.data.notna(), None).itertuples(index=False)
        records = (dict(zip(columns, map(_plain, row), strict=True)) for row in cells)
        return Table(Path(self), columns, map(Row._make, enumerate(records, 1)))


def _plain(cell: Any) -> Any:
    """numpy's numbers and arrays as Python's."""
    return cell.tolist() if hasattr(cell, "tolist") else cell
