"""From the data flags to train, validation and test splits with fixed columns."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
from datasets import Dataset, DatasetDict

from hftools.data.arguments import DataArguments
from hftools.data.duplicates import duplicate_key
from hftools.data.labelled import Reading, conformed, parse_label_map, read_held_out, translated
from hftools.data.mixing import mix_labels, unused_mappings
from hftools.data.posts import read_posts
from hftools.data.schema import Task
from hftools.data.sources import find_sources, split_entries
from hftools.data.splits import Item, folds, hold_out, subsample
from hftools.data.tables import read_table
from hftools.data.targets import Labelled
from hftools.errors import UserError
from hftools.files.options import TableOptions

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Corpus:
    """`notes` count what was left out or changed. `unlabelled_test` is a test file to write a submission for."""

    splits: DatasetDict
    task: Task
    labels: list[str]
    name: str = ""
    credit: str = ""
    is_sample: bool = False
    notes: list[str] = field(default_factory=list)
    unlabelled_test: str | None = None
    test_is_given: bool = True
    never_trained_on: dict[str, set[str]] = field(default_factory=dict, repr=False)
    original_train: Dataset | None = None

    @property
    def train_posts(self) -> Dataset:
        """The training split before joined posts and unmarked sentences, for vocabularies and counts."""
        return self.splits["train"] if self.original_train is None else self.original_train

    def fingerprints(self) -> dict[str, str]:
        """A SHA-256 of each split's texts and targets, in order."""
        digests = {}
        for name, split in self.splits.items():
            content = split.select_columns(["text", self.task.column])[:]
            digests[str(name)] = hashlib.sha256(json.dumps([self.labels, content], sort_keys=True).encode()).hexdigest()
        return digests


def load_corpus(arguments: DataArguments, task: Task) -> Corpus:
    """Read, check and split the data. Between one label and several, `task` only settles what the file leaves open."""
    sources = find_sources(arguments, task)
    parts = [source.read(task) for source in sources]
    task, labels = mix_labels(sources, [part["train"] for part in parts])
    notes = unused_mappings(sources, parts)
    items: dict[str, list[Item]] = {split: [] for split in SPLITS}
    for number, (source, part) in enumerate(zip(sources, parts, strict=True)):
        prefix = f"{source.name}:" if len(sources) > 1 else ""
        for split, labelled in part.items():
            items[split] += _items(labelled, labels, number, prefix)
            notes += [prefix + note.removeprefix(prefix) for note in labelled.notes]
        if "test" in source.tables and "test" not in part:
            notes.append(f"The test file has no labels, so test scores are on a part of {source.name}.")
    unlabelled = arguments.test_file if "test" not in parts[0] else None
    own_files = {"validation": arguments.validation_file, "test": arguments.test_file and not unlabelled}
    lacking = {
        split: [number for number, part in enumerate(parts) if split not in part and not has_file]
        for split, has_file in own_files.items()
    }
    notes += _complete_splits(items, lacking, task, arguments)
    name, credit = " + ".join(source.name for source in sources), "; ".join(source.credit for source in sources)
    is_sample = not (arguments.dataset or arguments.train_file)
    corpus = Corpus(
        _datasets(items, task, labels),
        task,
        labels,
        name,
        credit,
        is_sample,
        notes,
        unlabelled,
        len(lacking["test"]) < len(parts),
    )
    if unlabelled:
        posts = read_posts(unlabelled, TableOptions(sources[0].reading.text_column))
        return without_posts(corpus, (post.text for post in posts), Path(unlabelled).name)
    return corpus


def make_folds(corpus: Corpus, k: int, arguments: DataArguments) -> Iterator[Corpus]:
    """Pool all but a test set that was given. Each fold in turn is `test`, and the rest is split afresh."""
    task, seed = corpus.task, arguments.split_seed
    pool = [
        item
        for split in (SPLITS[:2] if corpus.test_is_given else SPLITS)
        for item in _split_items(corpus.splits[split], task)
    ]
    distinct = len({item.key for item in pool})
    if not 2 <= k <= distinct:
        raise UserError(f"Expected between 2 and {distinct:,} folds, one for each distinct post at most, but got {k}.")
    for number, (rest, fold) in enumerate(folds(pool, task, k, seed), 1):
        train, validation = hold_out(rest, task, arguments.validation_size, seed)
        items = {"train": train, "validation": validation, "test": fold}
        copies = len(pool) - sum(map(len, items.values()))
        notes = _keep_to_size(items, task, arguments)
        splits = _datasets(items, task, corpus.labels)
        note = f"Fold {number} of {k} splits the posts afresh: {describe_sizes(splits)}."
        notes.append(note + (f" Left out further copies of held-out posts: {copies:,}." if copies else ""))
        resplit = replace(corpus, splits=splits, notes=[*corpus.notes, *notes], unlabelled_test=None)
        for source, keys in corpus.never_trained_on.items():
            resplit = _without_keys(resplit, keys, source)
        yield resplit


def describe_sizes(splits: DatasetDict) -> str:
    return ", ".join(f"{len(split):,} {name}" for name, split in splits.items())


def without_posts(corpus: Corpus, texts: Iterable[str], source: str) -> Corpus:
    """The corpus with no copy of these texts, such as an audit's cases, among the training posts of any fold."""
    keys = set(map(duplicate_key, texts))
    return _without_keys(replace(corpus, never_trained_on=corpus.never_trained_on | {source: keys}), keys, source)


def _without_keys(corpus: Corpus, keys: set[str], source: str) -> Corpus:
    train = corpus.splits["train"]
    kept = [index for index, text in enumerate(train["text"][:]) if duplicate_key(text) not in keys]
    if len(kept) == len(train):
        return corpus
    if not kept:
        raise UserError(f"Every training post is also in {source}. Train on other posts.")
    note = f"Removed training posts that are also in {source}: {len(train) - len(kept):,}."
    splits = DatasetDict({**corpus.splits, "train": train.select(kept).flatten_indices()})
    return replace(corpus, splits=splits, notes=[*corpus.notes, note])


def load_labelled(
    path: Path | str,
    task: Task,
    labels: Sequence[str],
    *,
    options: TableOptions = TableOptions(),
    label_column: str | None = None,
    labels_file: Path | str | None = None,
    label_map: str | None = None,
) -> tuple[Dataset, list[str]]:
    """Every scored row of one file, with a model's labels, and notes on how it was read."""
    reading = Reading(options.text_column, split_entries(label_column), parse_label_map(split_entries(label_map)))
    model = Labelled(Path(path), task, reading.label_columns, [], list(labels))
    labelled = read_held_out(
        read_table(path, options), read_table(labels_file) if labels_file else None, model, reading
    )
    labelled = translated(labelled, labels)
    return _dataset(_items(labelled, labels), task), labelled.notes


def _complete_splits(
    items: dict[str, list[Item]], lacking: dict[str, list[int]], task: Task, arguments: DataArguments
) -> list[str]:
    """Take the given held-out posts out of training, then split off what some sources lack."""
    notes = []
    for split in ("test", "validation"):
        keys = {item.key for item in items[split]}
        kept = [item for item in items["train"] if item.key not in keys]
        if removed := len(items["train"]) - len(kept):
            notes.append(f"Removed training posts that are also in the {split} data: {removed:,}.")
        items["train"] = kept
    if shared := sum(item.key in keys for item in items["test"]):
        notes.append(f"Kept test posts that are also in the validation data: {shared:,}.")
    for split, share in (("test", arguments.test_size), ("validation", arguments.validation_size)):
        if lacking[split]:
            rest, held = hold_out(items["train"], task, share, arguments.split_seed, lacking[split])
            copies = len(items["train"]) - len(rest) - len(held)
            notes.append(
                f"Held out for {split}: {len(held):,}." + (f" Left out their copies: {copies:,}." if copies else "")
            )
            items["train"], items[split] = rest, items[split] + held
    return notes + _keep_to_size(items, task, arguments)


def _keep_to_size(items: dict[str, list[Item]], task: Task, arguments: DataArguments) -> list[str]:
    size, available = arguments.max_train_samples, len(items["train"])
    if not size or size >= available:
        return []
    items["train"] = subsample(items["train"], task, size, arguments.split_seed)
    return [f"Training on a sample of {size:,} of {available:,} posts (--max_train_samples)."]


def _items(labelled: Labelled, labels: Sequence[str], source: int = 0, prefix: str = "") -> list[Item]:
    return [
        Item(prefix + identifier, text, labelled.task.to_target(target, labels), duplicate_key(text), source)
        for identifier, text, target, _ in conformed(labelled, labels).examples
    ]


def _split_items(split: Dataset, task: Task) -> list[Item]:
    rows = split[:]
    cells = zip(rows["id"], rows["text"], rows[task.column], strict=True)
    return [Item(identifier, text, target, duplicate_key(text)) for identifier, text, target in cells]


def _datasets(items: dict[str, list[Item]], task: Task, labels: list[str]) -> DatasetDict:
    for split in SPLITS:
        if not items[split]:
            raise UserError(
                f"No posts are left for the {split} split. Each label needs a few distinct posts, "
                "and the training file must differ from the validation and test files."
            )
    if task is Task.SINGLE_LABEL:
        trained = {item.target for item in items["train"]}
        if missing := [label for index, label in enumerate(labels) if index not in trained]:
            raise UserError(
                f"No training post with the label {missing[0]!r} is left after splitting. Add more of them."
            )
    return DatasetDict({split: _dataset(items[split], task) for split in SPLITS})


def _dataset(items: list[Item], task: Task) -> Dataset:
    schema = pa.schema({"id": pa.string(), "text": pa.string(), task.column: task.arrow_type()})
    return Dataset(pa.table([[item[position] for item in items] for position in range(3)], schema=schema))
