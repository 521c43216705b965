"""The posts that a run and its ancestors have seen: read from `--model`, and saved with the new run."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from pathlib import Path

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.duplicates import duplicate_key
from hftools.data.history import History, UnlistedRun, hashes
from hftools.data.reading import split_entries
from hftools.data.schema import Task
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored
from hftools.inference.ensembles import member_runs
from hftools.models.names import find_model
from hftools.workflows.ownership import read_record
from hftools.workflows.seen_posts import listed_history, write_history


def history_of(models: Iterable[str], task: Task) -> History:
    """Of all these models together, since one command's runs share their splits."""
    history = History()
    for spec in (find_model(name, task) for name in models):
        if spec.kind == "pretrained":
            history |= _read(Path(spec.source), set())
    return history


def save_history(folder: Path, corpus: Corpus) -> None:
    splits = (corpus.train_posts, corpus.splits["validation"], corpus.splits["test"])
    learnt, validated, tested = (hashes(map(duplicate_key, split["text"][:])) for split in splits)
    tested = frozenset() if corpus.test_is_validation else tested
    write_history(folder, corpus.history | History(learnt, validated, tested))


def _read(folder: Path, descendants: set[Path]) -> History:
    if listed := listed_history(folder):
        return listed
    if not (record := read_record(folder)):
        return reduce(or_, (_read(run, descendants) for run in member_runs(folder)), History())
    if not (folder / PREDICTIONS_FILE).is_file():
        say(f"Warning: {folder} has no {PREDICTIONS_FILE}, so posts that it learnt from may be tested on.")
        return History()
    arguments = record["arguments"]
    run = UnlistedRun(
        Scored.load(folder / PREDICTIONS_FILE).digests,
        record.get("fingerprints", {}).get("validation", ""),
        split_entries(arguments.get("dataset")),
        bool(arguments.get("train_file") and arguments.get("test_file")),
    )
    history, line = History(unlisted=[run]), descendants | {folder.resolve()}
    if record.get("kind") != "pretrained" or record.get("base_model"):
        return history
    # Such a run may have been tested on posts that its own ancestor learnt from.
    parent = Path(arguments["model"])
    found = [path for path in (parent, folder.parent / parent.name) if path.is_dir() and path.resolve() not in line]
    if not found:
        say(f"Warning: {folder} began from {parent}, which is gone. If that was a run, its posts may be tested on.")
        return history
    return history | _read(found[0], line)
