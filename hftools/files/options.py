"""What a user may declare about a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from hftools.errors import UserError


@dataclass(frozen=True)
class TableOptions:
    """`column_names` is for a file with no header. `where` holds (column, value) pairs that choose the rows to keep."""

    text_column: str | None = None
    id_column: str | None = None
    column_names: tuple[str, ...] = ()
    encoding: str | None = None
    where: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise UserError(f"Expected an --encoding such as cp1252 or utf-16, but got {self.encoding!r}.") from None
        if not all(self.column_names) or len(set(self.column_names)) < len(self.column_names):
            raise UserError(f"Expected --column_names to name each column once, but got {','.join(self.column_names)}.")

    @classmethod
    def from_flags(
        cls,
        text_column: str | None = None,
        id_column: str | None = None,
        column_names: str | None = None,
        encoding: str | None = None,
        where: Sequence[str] | None = None,
    ) -> TableOptions:
        """From the flags as they are typed: `a,b` for the names, and `COLUMN=VALUE` for each condition."""
        names = tuple(name.strip() for name in column_names.split(",")) if column_names else ()
        return cls(text_column, id_column, names, encoding, tuple(map(_condition, where or ())))


def _condition(entry: str) -> tuple[str, str]:
    column, equals, value = entry.partition("=")
    if not equals or not column.strip():
        raise UserError(f"Expected --where COLUMN=VALUE, as in --where split=test, but got {entry!r}.")
    return column.strip(), value.strip()
