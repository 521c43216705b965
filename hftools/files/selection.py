"""The rows that --where keeps."""

from collections import defaultdict
from collections.abc import Iterator

from hftools.files.table import Row, Table, as_text, listed


def keep_rows(table: Table) -> Table:
    """A row stays if each column that is named has one of the values given for it, in any letter case."""
    if not table.options.where or not table.head:
        return table
    wanted = defaultdict(set)
    for name, value in table.options.where:
        wanted[table.require(name, "--where")].add(value.casefold())
    request = " ".join(f"--where {name}={value}" for name, value in table.options.where)

    def rows() -> Iterator[Row]:
        kept = total = 0
        for row in table.rows:
            total += 1
            if all(as_text(row.values.get(name)).strip().casefold() in values for name, values in wanted.items()):
                kept += 1
                yield row
        if not kept:
            found = (f"{name!r} has {listed(dict.fromkeys(map(as_text, table.sample(name))), 10)}" for name in wanted)
            raise table.error(f"no row matches {request}. In the first rows, {'; '.join(found)}.")
        table.notes.append(f"{table.path.name}: {request} kept {kept:,} rows and left out {total - kept:,}.")

    return table.with_rows(rows(), table.columns)
