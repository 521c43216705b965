"""A pandas DataFrame or a `datasets.Dataset`, standing in for a file."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hftools.errors import UserError
from hftools.files.parquet import class_names
from hftools.files.table import Row, Table, listed


class InMemory:
    """It goes wherever a path does. Messages and records call it by its name."""

    def __init__(self, name: str, data: Any) -> None:
        self.name, self.data = name, data
        if not (hasattr(data, "itertuples") or hasattr(data, "features")):
            raise UserError(f"Expected a DataFrame, a Dataset or a path as {name}, but found a {type(data).__name__}.")

    def __fspath__(self) -> str:
        return self.name

    __str__ = __fspath__

    def table(self, names: Sequence[str] = ()) -> Table:
        """`names` replace the columns' own, in order."""
        is_dataset = hasattr(self.data, "features")
        own = self.data.column_names if is_dataset else list(map(str, self.data.columns))
        if names and len(names) != len(own):
            raise UserError(f"{self}: expected --column_names to name each of {listed(own)}, but got {listed(names)}.")
        columns, classes = list(names or own), {}
        if repeated := [column for column in columns if columns.count(column) > 1]:
            raise UserError(f"{self}: several columns are named {repeated[0]!r}. Rename or drop all but one.")
        if is_dataset:
            batches = (batch.to_pylist() for batch in self.data.with_format("arrow").iter(256))
            cells = map(dict.values, chain.from_iterable(batches))
            classes = class_names(dict(zip(columns, self.data.features.to_dict().values(), strict=True)))
        else:
            # A named index is a column that pandas set aside, as read_csv(index_col="id") does.
            levels = [name for name in self.data.index.names if name is not None and str(name) not in columns]
            frame = self.data.reset_index(levels, allow_duplicates=True) if levels else self.data
            columns = [*map(str, levels), *columns]
            cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
        records = (dict(zip(columns, map(_plain, row), strict=True)) for row in cells)
        return Table(Path(self), columns, map(Row._make, enumerate(records, 1)), classes)


def _plain(cell: Any) -> Any:
    """numpy's numbers as Python's, and arrays, tuples and sets as lists."""
    if isinstance(cell, tuple | set | frozenset):
        return list(map(_plain, cell if isinstance(cell, tuple) else sorted(cell, key=str)))
    return cell.tolist() if hasattr(cell, "tolist") else cell
