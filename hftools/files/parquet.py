"""Parquet files. Their library loads only when one is read."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from hftools.files.table import Row, Table, file_error

_BATCH_ROWS, _BATCH_BYTES = 256, 16_000_000


def read_parquet(path: Path) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[Row]:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
        size = min(_BATCH_ROWS, 1 + _BATCH_BYTES // (1 + row_bytes))
        try:
            batches = (batch.to_pylist() for batch in file.iter_batches(batch_size=size))
            yield from map(Row._make, enumerate(chain.from_iterable(batches), 1))
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise file_error(path, f"the Parquet file is damaged ({error}). Copy or export it again.") from None

    try:
        file = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise file_error(path, f"expected a Parquet file ({error}). Copy or export it again.") from None
    described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    return Table(path, file.schema_arrow.names, rows(), class_names(described.get("info", {}).get("features", {})))


def class_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names behind the numbers of each class column, from a data set's features in their dictionary form."""
    inner = {name: feature.get("feature", feature) for name, feature in features.items() if isinstance(feature, dict)}
    return {name: feature["names"] for name, feature in inner.items() if feature.get("_type") == "ClassLabel"}
