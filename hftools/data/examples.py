"""One file's labelled posts, with the labels still spelled out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from hftools.data.labels import label_names
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.files.table import file_error


class Example(NamedTuple):
    """`target` is the row's cells until they are read, and then a label's name, a list of names or a list of spans."""

    id: str
    text: str
    target: Any
    row: int
    split: str = ""
    group: str = ""
    unknown: frozenset[str] = frozenset()

    def with_target(self, target: Any, unknown: frozenset[str] = frozenset()) -> Example:
        return Example(self.id, self.text, target, self.row, self.split, self.group, unknown)


@dataclass(frozen=True)
class Labelled:
    """`declared` are labels that the columns name, whether or not a post has them."""

    path: Path
    task: Task
    columns: list[str]
    examples: list[Example]
    declared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The number that stands for a label in the file, and the entries of --label_map that were used.
    numbers: dict[str, str] = field(default_factory=dict)
    mapped: list[str] = field(default_factory=list)
    # The duplicate keys of posts that a model picked for labelling.
    suggested: frozenset[str] = frozenset()

    def names_in(self, example: Example) -> list[str]:
        return self.task.names_in(example.target)

    def labels(self) -> list[str]:
        """In the file's declared order if it has one, else sorted."""
        used = label_names(name for example in self.examples for name in self.names_in(example))
        if not (self.task.exclusive and self.examples):
            return self.declared or used
        return [name for name in self.declared if name in used] + [name for name in used if name not in self.declared]

    def spellings(self) -> set[str]:
        return {name for example in self.examples for name in self.names_in(example)}

    def renamed(self, names: dict[str, str]) -> Labelled:
        if all(old == new for old, new in names.items()):
            return self
        unknowns = {
            old: frozenset(names.get(name, name) for name in old) for old in {one.unknown for one in self.examples}
        }
        examples = [
            one.with_target(self.task.renamed(one.target, names), unknowns[one.unknown]) for one in self.examples
        ]
        declared = list(dict.fromkeys(names.get(name, name) for name in self.declared))
        return replace(self, examples=examples, declared=declared)

    def noting(self, count: int, what: str) -> Labelled:
        """With a note for the user, if there is anything to count."""
        return replace(self, notes=[*self.notes, f"{self.path.name}: {what}: {count:,}."]) if count else self


def read_each(path: Path, rows: Iterable[Example], read: Callable[[Example], Example]) -> list[Example]:
    """An error gets the file and the row that it is about."""
    examples = []
    for row in rows:
        try:
            examples.append(read(row))
        except UserError as error:
            raise file_error(path, str(error), row.row) from None
    return examples
