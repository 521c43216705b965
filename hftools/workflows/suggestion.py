"""Choose the posts of a file that are most worth labelling, and write them out to be labelled."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hftools.console import say
from hftools.data.duplicates import digest, duplicate_key
from hftools.data.history import hashes
from hftools.data.posts import Post, read_posts
from hftools.data.suggested import blank_cells, label_columns_for
from hftools.data.writers import output_format, write_predictions
from hftools.errors import UserError
from hftools.evaluation.active_learning import Selector
from hftools.files.options import TableOptions
from hftools.inference.ensembles import member_runs
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier, in_chunks
from hftools.workflows.prediction import post_weight
from hftools.workflows.seen_posts import listed_history

MAX_TOP = 10_000


@dataclass(frozen=True)
class Suggesting:
    top: int
    random_share: float
    seed: int
    exclude: list[Path]
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.top <= MAX_TOP:
            raise UserError(f"Expected --top from 1 to {MAX_TOP:,}, but found {self.top:,}. Label in rounds.")
        if not 0 <= self.random_share <= 1:
            raise UserError(f"Expected --random_share from 0 to 1, such as 0.2, but found {self.random_share}.")


def suggest(model: str, file: Path, output: Path, settings: Suggesting, options: TableOptions = TableOptions()) -> str:
    """Write the suggestions, and return an account of them."""
    format = output_format(output, None, tables_only=True)
    _refuse_existing(output)
    posts = read_posts(file, options, tell=say)
    classifier = load(model, settings.trust_remote_code)
    if not isinstance(classifier, Classifier):
        raise UserError(f"Expected a classifier to choose posts with, but {model} is a tagger.")
    known = _known_posts(model, settings.exclude, options)
    selector: Selector[Post] = Selector(
        classifier.labels, settings.top, round(settings.top * settings.random_share), settings.seed
    )
    counts: Counter[str] = Counter()
    for chunk in in_chunks(_fresh(posts, known, counts), lambda pair: post_weight(pair[0])):
        fresh, keys = zip(*chunk, strict=True)
        selector.offer(fresh, keys, classifier.probabilities([post.text for post in fresh]))
    uncertain, drawn = selector.picks()
    read = (
        f"Of {counts.total():,} posts, {counts['known']:,} are already labelled and {counts['empty']:,} have no words."
    )
    if not (uncertain or drawn):
        raise UserError(f"{file} has no post to suggest. {read}")
    columns = label_columns_for(classifier.task, classifier.labels)
    _refuse_existing(output)  # Scoring may have taken hours.
    count = write_predictions(
        ((post, blank_cells(columns, split)) for post, split in _interleaved(uncertain, drawn)), output, format
    )
    labels = ", ".join(classifier.labels)
    lines = [
        read,
        f"Wrote {count:,} to {output}: {len(uncertain):,} that the model is unsure of, to train on, "
        f"and {len(drawn):,} drawn at random, to validate and test on.",
        *(
            [f"That is fewer than {settings.top:,}, since no other post differs enough."]
            if count < settings.top
            else []
        ),
        f"In the column label, write one of {labels}."
        if classifier.task.exclusive
        else f"Write 1 or 0 under {labels}.",
        "Work from the top and stop when you like. Then "
        + ("train with this file as a further --train_file." if len(uncertain) else "pass it to `hftools calibrate`."),
    ]
    return "\n".join(lines)


def _refuse_existing(output: Path) -> None:
    if output.is_file() and output.stat().st_size:
        raise UserError(f"{output} already exists, and may hold someone's labels. Choose another --output.")


def _known_posts(model: str, files: list[Path], options: TableOptions) -> frozenset[str]:
    folder = Path(model).expanduser()
    histories = list(filter(None, map(listed_history, member_runs(folder) or [folder])))
    if not (histories or files):
        say(f"{model} has no list of the posts that it learnt from. To leave those out, pass --exclude FILE.")
    # The other flags describe the layout of FILE alone.
    texts = (post.text for file in files for post in read_posts(file, TableOptions(encoding=options.encoding)))
    return hashes(map(duplicate_key, texts)).union(*(history.seen for history in histories))


def _fresh(posts: Iterable[Post], known: frozenset[str], counts: Counter[str]) -> Iterator[tuple[Post, str]]:
    for post in posts:
        key = duplicate_key(post.text)
        kind = "empty" if not key else "known" if digest(key) in known else "fresh"
        counts[kind] += 1
        if kind == "fresh":
            yield post, key


def _interleaved(uncertain: list[Post], drawn: list[Post]) -> list[tuple[Post, str]]:
    """Each post with its split, so that wherever the labelling stops, every split has its share."""
    groups = {"train": uncertain, "validation": drawn[::2], "test": drawn[1::2]}
    rows = [(rank / len(posts), post, split) for split, posts in groups.items() for rank, post in enumerate(posts)]
    return [(post, split) for _, post, split in sorted(rows, key=lambda row: row[0])]
