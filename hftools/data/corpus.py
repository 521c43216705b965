"""From the data flags to train, validation and test splits with fixed columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from hftools.data.arguments import DataArguments
from hftools.data.descriptions import Description
from hftools.data.duplicates import duplicate_key
from hftools.data.examples import Labelled
from hftools.data.fixed_columns import require_every_label, to_dataset, to_datasets, to_items
from hftools.data.history import History, hashes
from hftools.data.labelled import read_held_out, translated
from hftools.data.labels import harmless_label
from hftools.data.language import is_english
from hftools.data.mixing import Mix, aligned, read_mix
from hftools.data.partition import Partition, fingerprint
from hftools.data.posts import Post, read_posts
from hftools.data.reading import Reading
from hftools.data.schema import Task
from hftools.data.sources import find_sources
from hftools.data.splits import SPLIT_NAMES, Item, count_units, folds
from hftools.data.tables import read_table
from hftools.errors import UserError
from hftools.files.options import TableOptions
from hftools.garbage import collector_paused

SPLITS = tuple(SPLIT_NAMES)


@dataclass(frozen=True)
class Corpus:
    """Each split has `id`, `text`, its task's target, `source` and, under --split_by, `group`.

    `notes` count what was left out or changed. `unlabelled_test` is a test file to write a submission for.
    """

    splits: DatasetDict
    task: Task
    labels: list[str]
    name: str = ""
    sources: list[Description] = field(default_factory=list, repr=False)
    is_sample: bool = False
    notes: list[str] = field(default_factory=list)
    unlabelled_test: str | None = None
    test_options: TableOptions = TableOptions()
    # For validation and test, the sources that lack it and so give a share of their training posts.
    drawn_from: dict[str, list[int]] = field(default_factory=dict)
    test_is_given: bool = True
    history: History = field(default_factory=History, repr=False)
    never_trained_on: dict[str, set[str]] = field(default_factory=dict, repr=False)
    original_train: Dataset | None = None
    # Which labels come from a model, for the card.
    weak_labels: str = ""
    added_posts: str = ""
    # Whether no posts are kept for testing alone. `test` then holds the validation posts.
    test_is_validation: bool = False
    # The harmless label, under --abusive_only.
    left_out_label: str | None = None

    @property
    def credit(self) -> str:
        credits = dict.fromkeys(source.attribution or source.name for source in self.sources)
        return ". ".join(filter(None, ["; ".join(credits), self.weak_labels, self.added_posts]))

    @property
    def distinct_splits(self) -> dict[str, Dataset]:
        return {name: self.splits[name] for name in (SPLITS[:2] if self.test_is_validation else SPLITS)}

    @property
    def train_posts(self) -> Dataset:
        """The training split before joined posts and unmarked sentences, for vocabularies and counts."""
        return self.splits["train"] if self.original_train is None else self.original_train

    @cached_property
    def is_english(self) -> bool:
        return is_english(self.train_posts["text"][:])

    def fingerprints(self) -> dict[str, str]:
        columns = ["text", self.task.column]
        return {
            str(name): fingerprint(self.labels, one.select_columns(columns)[:]) for name, one in self.splits.items()
        }

    def unlabelled_posts(self, tell: Callable[[str], None] = lambda note: None) -> Iterator[Post]:
        """Those of `unlabelled_test`. A submission of classes has nothing but ids to tell its posts by."""
        need_ids = self.task.exclusive and not self.task.per_token
        return read_posts(self.unlabelled_test or "", self.test_options, need_ids=need_ids, tell=tell)

    def source_facts(self) -> list[dict[str, Any]]:
        """Each source's name, credit and terms, and its count of posts in each split."""
        splits = {**self.distinct_splits, "train": self.train_posts}
        counts = {name: Counter(split["source"][:]) for name, split in splits.items() if "source" in split.features}
        return [
            {"name": one.name, "credit": one.credit, "terms": one.terms}
            | {split: counts.get(split, Counter())[one.name] for split in SPLITS}
            for one in self.sources
        ]


@collector_paused()
def load_corpus(
    arguments: DataArguments, task: Task, history: History | None = None, *, for_folds: bool = False
) -> Corpus:
    """Read, check and split the data. Between one label and several, `task` only settles what the files leave open.

    `history` is that of the model to start from. For folds nothing is sampled yet: each draws its own sample.
    """
    name, sources = find_sources(arguments)
    mix, descriptions = read_mix(sources, task), [source.description for source in sources]
    left_out_label = harmless_label(mix.labels) if arguments.abusive_only else None
    if arguments.abusive_only:
        mix = _without_label(mix, left_out_label)
    own_files = {part.split: part for source in sources for part in source.parts if part.is_own_file}
    given = {piece.split for piece in mix.pieces if piece.split in own_files and not piece.from_training_file}
    partition = Partition({split: [] for split in SPLITS}, mix.task, mix.labels, arguments, history or History())
    partition.history |= History(suggested=hashes(key for piece in mix.pieces for key in piece.labelled.suggested))
    in_training_files, replaced = [], []
    for piece in mix.pieces:
        prefix = f"{sources[piece.source].name}:" if len(sources) > 1 else ""
        items = to_items(piece.labelled, mix.labels, piece.source, prefix)
        in_training_files += items if piece.from_training_file else []
        if piece.from_training_file and piece.split in given:
            replaced += items
            partition.notes.append(f"Left out {piece.split} rows, which --{piece.split}_file replaces: {len(items):,}.")
        else:
            partition.items[piece.split] += items
    has = {(piece.source, piece.split) for piece in mix.pieces}
    trained = sorted(number for number, split in has if split == "train")
    lacking = {
        split: [one for one in trained if (one, split) not in has and split not in given] for split in SPLITS[1:]
    }
    partition.presume_history(in_training_files, [source.name for source in sources], lacking)
    partition.complete(lacking)
    if not for_folds:
        partition.keep_to_size(descriptions)
    if test_is_validation := arguments.test_size == 0 and not partition.items["test"]:
        partition.items["test"] = partition.items["validation"]
    elif arguments.test_size == 0 and "test" not in given:
        partition.notes.append("The data's own test posts stay held out. --split_column none frees a split column's.")
    corpus = Corpus(
        to_datasets(partition, descriptions),
        mix.task,
        mix.labels,
        name,
        descriptions,
        arguments.is_sample,
        mix.notes + partition.notes,
        drawn_from=lacking,
        test_is_given=len(lacking["test"]) < len(trained),
        history=partition.history,
        test_is_validation=test_is_validation,
        left_out_label=left_out_label,
    )
    if replaced:
        corpus = without_posts(corpus, (item.text for item in replaced), "the rows that were left out")
    if not arguments.test_file or "test" in given:
        return corpus
    corpus = replace(corpus, unlabelled_test=arguments.test_file, test_options=own_files["test"].reading.options)
    test_name, notes = Path(arguments.test_file).name, list(corpus.notes)
    texts = [post.text for post in corpus.unlabelled_posts(notes.append)]
    return without_posts(replace(corpus, notes=notes), texts, test_name)


def _without_label(mix: Mix, harmless: str | None) -> Mix:
    if mix.task is not Task.SINGLE_LABEL or harmless is None or len(mix.labels) < 3:
        raise UserError(
            "--abusive_only needs one label a post: a harmless one such as NONE, and two or more kinds of abuse. "
            f"The labels are {', '.join(mix.labels)}. Pass another --label_column, or leave it out."
        )
    pieces, left_out = [], 0
    for piece in mix.pieces:
        kept = [example for example in piece.labelled.examples if example.target != harmless]
        left_out += len(piece.labelled.examples) - len(kept)
        pieces.append(replace(piece, labelled=replace(piece.labelled, examples=kept)))
    note = f"Left out posts with the label {harmless} (--abusive_only): {left_out:,}."
    return Mix(mix.task, [label for label in mix.labels if label != harmless], pieces, [*mix.notes, note])


def make_folds(corpus: Corpus, k: int, arguments: DataArguments) -> Iterator[Corpus]:
    """Pool all but a test set that was given. Each fold in turn is `test`, and the rest is split afresh.

    With a test size of 0, the fold is also `validation`, so all the rest is learnt.
    """
    pooled = SPLITS[:2] if corpus.test_is_given or corpus.test_is_validation else SPLITS
    pool = [item for split in pooled for item in _split_items(corpus, split)]
    barred = corpus.history.barred("test", pool)
    if not 2 <= k <= (most := count_units(pool, barred)):
        unit = "group" if any(item.group for item in pool) else "distinct post"
        unit += " that is new to --model" if barred else ""
        raise UserError(f"Expected between 2 and {most:,} folds, one for each {unit} at most, but got {k}.")
    sources = [replace(source, held_out_cap=None) for source in corpus.sources]
    for number, (rest, fold) in enumerate(folds(pool, corpus.task, k, arguments.split_seed, barred), 1):
        items = {"train": rest, "validation": [], "test": fold}
        partition = Partition(items, corpus.task, corpus.labels, arguments, corpus.history)
        if arguments.test_size:
            partition.draw("validation")
        copies = len(pool) - sum(map(len, partition.items.values()))
        partition.keep_to_size(sources)
        if not arguments.test_size:
            partition.items["validation"] = fold
        splits = to_datasets(partition, sources)
        resplit = replace(corpus, splits=splits, unlabelled_test=None, test_is_validation=not arguments.test_size)
        note = f"Fold {number} of {k} splits the posts afresh: {describe_sizes(resplit)}."
        note += f" Left out further copies of held-out posts: {copies:,}." if copies else ""
        resplit = replace(resplit, notes=[*corpus.notes, *partition.notes, note])
        for source, keys in corpus.never_trained_on.items():
            resplit = _without_keys(resplit, keys, source)
        yield resplit


def describe_sizes(corpus: Corpus) -> str:
    return ", ".join(f"{len(split):,} {name}" for name, split in corpus.distinct_splits.items())


def without_test(corpus: Corpus) -> Corpus:
    """For a run that is only a step towards another, and must not look at the test posts."""
    splits = DatasetDict({**corpus.splits, "test": corpus.splits["validation"]})
    return replace(corpus, splits=splits, test_is_validation=True, unlabelled_test=None)


def with_validation_learnt(corpus: Corpus) -> Corpus:
    """The validation posts join the training posts, except those that may not be trained on."""
    barred = barred_keys(corpus, held_out=[] if corpus.test_is_validation else ["test"])
    splits, added = _with_training_rows(corpus, corpus.splits["validation"].to_list(), barred)
    note = f"After a rehearsal without them, the model also learns {added:,} validation posts (--refit)."
    return replace(corpus, splits=splits, notes=[*corpus.notes, note])


def with_posts(corpus: Corpus, posts: Iterable[tuple[str, Any]], source: Description) -> Corpus:
    """The corpus with a further source of training posts, less those that are held out or may not be trained on."""
    rows = (
        {"id": f"{source.name}:{number}", "text": text, corpus.task.column: target, "source": source.name}
        for number, (text, target) in enumerate(posts)
    )
    splits, added = _with_training_rows(corpus, rows, barred_keys(corpus))
    note = f"Added {added:,} training posts. {source.credit}."
    return replace(corpus, splits=splits, sources=[*corpus.sources, source], notes=[*corpus.notes, note])


def barred_keys(corpus: Corpus, held_out: Iterable[str] = SPLITS[1:]) -> set[str]:
    """The duplicate keys of the posts that may not be trained on."""
    texts = (text for split in held_out for text in corpus.splits[split]["text"][:])
    return set(map(duplicate_key, texts)).union(*corpus.never_trained_on.values())


def _with_training_rows(corpus: Corpus, rows: Iterable[dict], barred: set[str]) -> tuple[DatasetDict, int]:
    """The splits with those rows that may be trained on, and their count."""
    kept, train = [row for row in rows if duplicate_key(row["text"]) not in barred], corpus.splits["train"]
    longer = Dataset.from_list(train.to_list() + kept, features=train.features)
    return DatasetDict({**corpus.splits, "train": longer}), len(kept)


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
    require_every_label(splits["train"][corpus.task.column][:], corpus.task, corpus.labels)
    return replace(corpus, splits=splits, notes=[*corpus.notes, note])


def load_labelled(
    path: Path | str,
    task: Task,
    labels: Sequence[str],
    *,
    options: TableOptions = TableOptions(),
    labels_file: Path | str | None = None,
    **settings: Any,
) -> tuple[Dataset, list[str]]:
    """Every scored row of one file, with a model's labels, and notes. `settings` are fields of `Reading`, as flags."""
    reading = Reading(options.text_column).updated({key: one for key, one in settings.items() if one is not None})
    labels_table = read_table(labels_file, TableOptions(encoding=options.encoding)) if labels_file else None
    labelled = read_held_out(
        read_table(path, options), labels_table, Labelled(Path(path), task, [], [], list(labels)), reading
    )
    labelled = aligned(translated(labelled, labels) if task.exclusive else labelled, task, labels)
    return to_dataset(to_items(labelled, labels), task, [Path(path).name]), labelled.notes


def _split_items(corpus: Corpus, split: str) -> list[Item]:
    rows, numbers = corpus.splits[split][:], {source.name: number for number, source in enumerate(corpus.sources)}
    blank = [""] * len(rows["id"])
    columns = (rows["id"], rows["text"], rows[corpus.task.column], rows.get("source", blank), rows.get("group", blank))
    return [
        Item(identifier, text, target, duplicate_key(text), numbers.get(source, 0), group or "")
        for identifier, text, target, source, group in zip(*columns, strict=True)
    ]
