"""Read a run's data sets into the one task and set of labels that they have in common."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from hftools.data.cells import as_score
from hftools.data.examples import Labelled
from hftools.data.known import KNOWN, recognise
from hftools.data.labelled import NoLabelsError, conformed, read_held_out, read_training
from hftools.data.labels import harmless_label, label_key, match_label
from hftools.data.schema import Task
from hftools.data.sources import Part, Source
from hftools.data.splits import SPLIT_NAMES
from hftools.errors import UserError
from hftools.files.table import Table, file_error, listed, shown

MAX_LABELS = 100

_SPLIT_OF = {spelling: split for split, spellings in SPLIT_NAMES.items() for spelling in spellings}


@dataclass(frozen=True)
class Piece:
    """One split's posts from one table. `source` is the position of its data set."""

    source: int
    split: str
    labelled: Labelled
    from_training_file: bool


@dataclass(frozen=True)
class Mix:
    task: Task
    labels: list[str]
    pieces: list[Piece]
    notes: list[str]


def read_mix(sources: list[Source], requested_task: Task) -> Mix:
    """Every labelled row of every source, before any is held out or removed as a duplicate."""
    pieces = [
        Piece(number, split, labelled, True)
        for number, source in enumerate(sources)
        for part in source.parts
        if part.split == "train"
        for split, labelled in _divided(read_training(_open(part), requested_task, part.reading), part).items()
    ]
    trains = [piece for piece in pieces if piece.split == "train"]
    task, labels = _common_labels(sources, trains, requested_task)
    unlabelled = False
    for number, source in enumerate(sources):
        like = next((piece for piece in trains if piece.source == number), None)
        for part in (part for part in source.parts if part.split != "train"):
            if held_out := _read_part(part, like.labelled if like else _like_mix(trains[0].labelled, task, labels)):
                pieces.append(Piece(number, part.split, held_out, False))
            else:
                unlabelled = True
    notes = []
    if unlabelled:
        has_test = any(piece.split == "test" for piece in pieces)
        scored = "the data's own test split" if has_test else "a part of the training data"
        notes.append(f"The test file has no labels, so test scores are on {scored}.")
    notes += _unused_mappings(sources, pieces)
    if len({piece.labelled.task for piece in trains} | {task}) > 1:
        notes.append(
            f"The data sets have different labels, so the task is multi-label: {listed(labels)}. "
            "Where two mean the same, merge them with --label_map."
        )
    judged: dict[int, list[str]] = defaultdict(list)
    for piece in trains if not task.exclusive else ():
        judged[piece.source] += _judged(piece.labelled)
    pieces = [
        replace(one, labelled=aligned(one.labelled, task, labels, judged.get(one.source), one.split == "train"))
        for one in pieces
    ]
    prefixes = [f"{source.name}:" if len(sources) > 1 else "" for source in sources]
    own_notes = [
        prefixes[piece.source] + note.removeprefix(prefixes[piece.source])
        for piece in sorted(pieces, key=lambda piece: piece.source)
        for note in piece.labelled.notes
    ]
    return Mix(task, labels, pieces, own_notes + notes)


def aligned(
    labelled: Labelled, task: Task, labels: Sequence[str], judged: Sequence[str] | None = None, tell: bool = True
) -> Labelled:
    """The file's posts for this task. Labels that neither it nor its training data (`judged`) has are unknown."""
    if task.exclusive:
        return conformed(labelled, labels)
    if labelled.task.exclusive:
        classes, harmless = _judged(labelled), harmless_label(labelled.declared or labelled.labels())
        kept = {
            name
            for name in labelled.spellings()
            if match_label(name, labels) or not match_label(name, [harmless or ""])
        }
        examples = [one.with_target([one.target] if one.target in kept else []) for one in labelled.examples]
        labelled = replace(labelled, task=task, examples=examples, declared=classes)
    known = [*labelled.declared, *(judged or [])] or labels
    labelled = conformed(labelled, labels)
    if not (lacking := [label for label in labels if not match_label(label, known)]):
        return labelled
    unknowns = {own: own.union(lacking) for own in {one.unknown for one in labelled.examples}}
    examples = [one.with_target(one.target, unknowns[one.unknown]) for one in labelled.examples]
    labelled = replace(labelled, examples=examples)
    # A source's held-out files lack the same labels as its training file, so once is enough.
    return labelled.noting(len(examples) if tell else 0, f"posts with {listed(lacking)} unknown")


def _open(part: Part) -> Table:
    table = part.open(part.reading.options)
    if part.split != "test" and (known := recognise(table)) and known.not_for_training:
        raise table.error(known.not_for_training)
    return table


def _read_part(part: Part, like: Labelled) -> Labelled | None:
    """Nothing, for a test file with no labels."""
    table = _open(part)
    # Some copies of a data set have the labels beside the posts.
    needs_labels = part.is_own_file or not table.named(like.columns)
    labels_table = part.open_labels() if part.open_labels and needs_labels else None
    with suppress(*[NoLabelsError] if part.split == "test" else []):
        return read_held_out(table, labels_table, like, part.reading)
    return None


def _like_mix(first: Labelled, task: Task, labels: list[str]) -> Labelled:
    """What a held-out file for a whole mix is read like: its first set, if that has all the labels."""
    if first.task is task and (task.exclusive or len(first.labels()) == len(labels)):
        return first
    return Labelled(first.path, task, [], [], labels)


def _divided(labelled: Labelled, part: Part) -> dict[str, Labelled]:
    """A training file's posts by its split column."""
    splits = {value: _SPLIT_OF.get(value.lower()) for value in {example.split for example in labelled.examples}}
    if not any(splits.values()) and part.reading.split_column in (None, "none"):
        count = sum(bool(example.split) for example in labelled.examples)
        return {"train": labelled.noting(count, "ignored the split column, which never says train or test; posts")}
    ignore = "or pass --split_column none to ignore the column."
    if odd := next((example for example in labelled.examples if not splits[example.split]), None):
        message = f"expected train, dev or test in the split column, but found {shown(odd.split)}. Correct it, {ignore}"
        raise file_error(labelled.path, message, odd.row)
    rows = {split: [one for one in labelled.examples if splits[one.split] == split] for split in SPLIT_NAMES}
    if not rows["train"]:
        raise file_error(labelled.path, f"no row's split is train. Pass a file that has some, {ignore}")
    sizes = ", ".join(f"{len(own):,} {split}" for split, own in rows.items() if own)
    notes = [*labelled.notes, f"{labelled.path.name}: its split column gives {sizes}."]
    return {
        split: replace(labelled, examples=own, notes=notes if split == "train" else [])
        for split, own in rows.items()
        if own
    }


def _judged(labelled: Labelled) -> list[str]:
    """The labels that a file says yes or no to. Among classes, the harmless one only says no to the others."""
    if not labelled.task.exclusive:
        return labelled.labels()
    classes = list(dict.fromkeys([*labelled.declared, *labelled.labels()]))
    return [name for name in classes if name != harmless_label(classes)]


def _common_labels(sources: list[Source], trains: list[Piece], requested_task: Task) -> tuple[Task, list[str]]:
    """Those of the set that has all the others', or else their union as a multi-label task."""
    files = [piece.labelled for piece in trains]
    own_labels = [labelled.labels() for labelled in files]
    for labelled, names in zip(files, own_labels, strict=True):
        _check_file(labelled, names)
    labels = max(own_labels, key=len)
    widest = files[own_labels.index(labels)]
    task = widest.task
    if not all(
        one.task is task and all(match_label(name, labels) for name in own)
        for one, own in zip(files, own_labels, strict=True)
    ):
        union: dict[str, str] = {}
        for name in (name for labelled in files for name in _judged(labelled)):
            union.setdefault(label_key(name), name)
        only_classes = requested_task.exclusive and all(labelled.task.exclusive for labelled in files)
        # The user's own classes beside others are more likely unmapped than new, and a number names nothing.
        unmapped = only_classes and any(sources[piece.source].parts[0].is_own_file for piece in trains)
        if task.per_token or unmapped or any(as_score(name) is not None for name in union):
            found = "; ".join(
                f"{sources[piece.source].name} has {listed(names)}"
                for piece, names in zip(trains, own_labels, strict=True)
            )
            hint = " The jigsaw recipe keeps them apart, as several labels." if unmapped and not task.per_token else ""
            raise UserError(
                f"These data sets need the same labels, but {found}. Rename them with --label_map NAME:OLD=NEW, "
                f"or choose a column with --label_column NAME:COLUMN.{hint}"
            )
        task, labels = Task.MULTI_LABEL, list(union.values())
    if not labels:
        raise file_error(widest.path, f"no post has a label or span in {listed(widest.columns)}: nothing to learn.")
    if task.exclusive and not task.per_token:
        _check_classes(files, labels)
    return task, labels


def _check_file(train: Labelled, labels: list[str]) -> None:
    if len(labels) > MAX_LABELS:
        message = f"expected at most {MAX_LABELS} labels in {listed(train.columns)}, but found {len(labels):,}."
        raise file_error(train.path, f"{message} Check --label_column.")
    for complete in (known.complete_labels for known in KNOWN.values() if train.task.exclusive):
        if complete and all(match_label(name, labels) for name in complete):
            conformed(train, complete)


def _check_classes(files: list[Labelled], labels: list[str]) -> None:
    """Refuse a single class, and one that is more likely a slip: that of a single row."""
    if len(labels) == 1:
        message = f"expected at least two labels in {listed(files[0].columns)}, but every row has {labels[0]!r}."
        raise file_error(files[0].path, f"{message} Add posts of another class.")
    files = [conformed(labelled, labels) for labelled in files]
    sizes = Counter(example.target for labelled in files for example in labelled.examples)
    for labelled in files:
        if lone := next((example for example in labelled.examples if sizes[example.target] == 1), None):
            message = (
                f"no other row has the label {lone.target!r}, so it cannot be both learnt and tested. The labels are "
                f"{listed(labels)}. Correct it, add rows like it, or merge it into another with --label_map."
            )
            raise file_error(labelled.path, message, lone.row)


def _unused_mappings(sources: list[Source], pieces: list[Piece]) -> list[str]:
    """A note on entries of --label_map that changed nothing, which may be misspelt."""
    given = dict.fromkeys(old for source in sources for part in source.parts for old in part.reading.label_map)
    used = [old for piece in pieces for old in piece.labelled.mapped]
    unused = [old for old in given if not match_label(old, used)]
    return [f"--label_map names labels that no post has: {listed(unused)}."] if unused else []
