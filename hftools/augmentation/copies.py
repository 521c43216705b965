"""More training posts, made from those that there are."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nsmallest
from itertools import accumulate, pairwise
from random import Random
from statistics import mode
from typing import TYPE_CHECKING, Any

from hftools.augmentation.counterfactuals import draw_swap, swappable_groups
from hftools.augmentation.disguises import DISGUISES, pad
from hftools.augmentation.identities import find_mentions
from hftools.augmentation.mentions import MENTIONS_CREDIT, group_mentions
from hftools.data.duplicates import duplicate_key
from hftools.data.schema import MAX_POST_CHARACTERS, Span, Task
from hftools.errors import UserError

if TYPE_CHECKING:
    from hftools.data.corpus import Corpus

WORD_METHODS = ("synonym", "insert", "swap", "delete")
METHODS = (*WORD_METHODS, "disguise", "identity")
ENGLISH_METHODS = ("synonym", "insert", "identity")
MAX_SHARE = 20
# Harmless sentences about groups, for each training post at a share of 1.
HARMLESS_SHARE = 0.2
# A longer post is less likely to be copied. It costs more to learn, and a changed word matters less.
SHORT_POST_CHARACTERS, LENGTH_POWER = 50, 1.5
# A post that names a group is likelier to be copied, whatever its label: there, one disguised word decides.
GROUP_WEIGHT = 7
# The less of a disguise the normalizer can undo, the more the model must see of it.
DISGUISE_WEIGHTS = {"typos": 6, "spacing": 5, "leetspeak": 3, "padding": 2}

Row = dict[str, Any]
Change = Callable[[str], str]


@dataclass
class Augmentation:
    """Which extra posts the training split gets."""

    augment: str | None = field(
        default=None, metadata={"help": f"Add changed copies of training posts. Any of: {','.join(METHODS)}; or none."}
    )
    augment_share: float = field(
        default=1.0, metadata={"help": "Copies for each post, shared among the methods; may be fractional."}
    )
    augment_minority_only: bool = field(
        default=False, metadata={"help": "Keep synonym, insert, swap and delete off the largest class."}
    )
    spanless_share: float = field(
        default=0.35,
        metadata={"help": "Taggers: add unmarked sentences up to this share of posts, and short posts too. 0 is off."},
    )
    joined_share: float = field(
        default=0.0,
        metadata={
            "help": "Classifiers: learn up to this share of the text as long joined posts. 0.25 for encoders; 0 is off."
        },
    )
    mention_share: float = field(
        default=0.0,
        metadata={"help": "In English: add this share of harmless posts that name a group, and half as many attacks."},
    )

    def __post_init__(self) -> None:
        _check_methods(self.methods)
        for name in ("spanless_share", "joined_share", "mention_share"):
            if not 0 <= getattr(self, name) < 1:
                raise UserError(f"--{name} must be from 0 to under 1, but is {getattr(self, name)}.")
        if not 0 <= self.augment_share <= MAX_SHARE:
            raise UserError(
                f"--augment_share must be from 0 to {MAX_SHARE} copies for each post, but is {self.augment_share}. "
                "Pass 0.5, for example, to copy every other post."
            )

    @property
    def methods(self) -> list[str]:
        names = (name.strip().lower() for name in (self.augment or "").split(","))
        return list(dict.fromkeys(name for name in names if name not in ("", "none")))


def augment(corpus: Corpus, settings: Augmentation, seed: int) -> Corpus:
    """The corpus with more training posts, and a note that counts them. The other splits stay as they are."""
    if not settings.methods or not settings.augment_share:
        return corpus
    from datasets import Dataset, DatasetDict

    from hftools.data.corpus import barred_keys

    train = corpus.splits["train"]
    rows = train.to_list()
    known, held_out = {row["text"] for row in rows}, barred_keys(corpus)
    added, counts, left_out = [], Counter[str](), 0
    for kind, row in _new_rows(rows, corpus, settings, Random(seed)):
        if row["text"] in known or duplicate_key(row["text"]) in held_out or len(row["text"]) > MAX_POST_CHARACTERS:
            left_out += 1
            continue
        known.add(row["text"])
        counts[kind] += 1
        added.append({**row, "id": f"{row['id']}-{kind}-{counts[kind]}"})
    by_kind = ", ".join(f"{kind} {count:,}" for kind, count in counts.items()) or "no method applied"
    note = f"Augmentation added {len(added):,} training posts to {len(rows):,} ({by_kind})."
    if left_out:
        note += f" It left out {left_out:,} more that were too long or equal to a post that is learnt or held out."
    splits = DatasetDict({**corpus.splits, "train": Dataset.from_list(rows + added, features=train.features)})
    corpus = replace(corpus, added_posts=MENTIONS_CREDIT) if counts["mention"] else corpus
    return replace(corpus, splits=splits, notes=[*corpus.notes, note])


def vary(texts: Sequence[str], methods: Sequence[str], seed: int) -> list[str]:
    """One variant of each text, by one of the methods. A text that none of them can change comes back as it was."""
    _check_methods(methods)
    random = Random(seed)
    drawers = [_drawer(method, random) for method in methods]

    def variant(text: str) -> str:
        attempts = (draw(text)(text) for draw in random.sample(drawers, len(drawers)))
        return next((attempt for attempt in attempts if attempt != text), text)

    return [variant(text) for text in texts]


def _check_methods(methods: Sequence[str]) -> None:
    if unknown := [method for method in methods if method not in METHODS]:
        raise UserError(
            f"--augment takes any of {', '.join(METHODS)}, but got {unknown[0]!r}. Separate several with commas."
        )


def _new_rows(rows: list[Row], corpus: Corpus, settings: Augmentation, random: Random) -> Iterator[tuple[str, Row]]:
    mentions = (
        _mention_rows(corpus, len(rows) * settings.augment_share, random) if "identity" in settings.methods else []
    )
    yield from (("mention", row) for row in mentions)
    for method in settings.methods:
        sources = rows
        if method == "identity":
            sources = [row for row in rows if swappable_groups(row["text"])]
        elif method == "disguise":
            # Or a misspelt word beside a group's name would be a sign of hate.
            sources = rows + mentions
        elif method in WORD_METHODS and settings.augment_minority_only:
            sources = _minority(rows, corpus.task, corpus.labels)
        draw = _drawer(method, random, corpus.is_english)
        rounds, rest = divmod(settings.augment_share / len(settings.methods), 1)
        for row in sources * int(rounds) + _worth_copying(sources, round(len(sources) * rest), random):
            change = draw(row["text"])
            if corpus.task.per_token:
                yield method, _change_tagged(row, change, method, random)
            else:
                yield method, {**row, "text": change(row["text"])}


def _worth_copying(rows: list[Row], count: int, random: Random) -> list[Row]:
    """A weighted sample without replacement."""

    def cost(text: str) -> float:
        return max(len(text), SHORT_POST_CHARACTERS) ** LENGTH_POWER / (GROUP_WEIGHT if find_mentions(text) else 1)

    return nsmallest(count, rows, lambda row: random.expovariate(1) * cost(row["text"]))


def _drawer(method: str, random: Random, english: bool = True) -> Callable[[str], Change]:
    """A function that draws, for a post, the change to make to it."""
    if method == "identity":
        return partial(draw_swap, random=random)
    if method == "disguise":
        weights = DISGUISE_WEIGHTS | ({} if english else {"padding": 0})
        disguises: list[Callable[..., str]] = [
            disguise for name, disguise in DISGUISES.items() for _ in range(weights.get(name, 1))
        ]
        return lambda _: partial(random.choice(disguises), random=random)
    from hftools.augmentation.word_edits import WordEditor

    editor = WordEditor(method, random)
    return lambda _: editor


def _change_tagged(row: Row, change: Change, method: str, random: Random) -> Row:
    """Cut the post at the edges of its spans and change it piece by piece, so that no word crosses an edge."""
    text, spans = row["text"], row["spans"]
    edges = [0, *(span[side] for span in spans for side in ("start", "end")), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    if getattr(change, "func", None) is pad:
        before, after = change("\0").split("\0")
        pieces[0] = before + pieces[0]
        pieces[-1] += after
    elif method == "identity":
        pieces = [change(piece) for piece in pieces]
    elif text:
        # One piece, drawn by length: changing each would single out the short ones, which are the spans.
        [index] = random.choices(range(len(pieces)), [len(piece) for piece in pieces])
        pieces[index] = change(pieces[index])
    ends = list(accumulate(map(len, pieces)))
    moved = [Span(start=ends[2 * n], end=ends[2 * n + 1], label=span["label"]) for n, span in enumerate(spans)]
    return {**row, "text": "".join(pieces), "spans": moved}


def _minority(rows: list[Row], task: Task, labels: list[str]) -> list[Row]:
    """Posts outside the largest class. With several labels or with spans, those that have any."""
    targets = [row[task.column] for row in rows]
    if isinstance(targets[0], list):
        return [row for row, target in zip(rows, targets, strict=True) if task.names_in(task.to_named(target, labels))]
    largest = mode(targets)
    return [row for row, target in zip(rows, targets, strict=True) if target != largest]


def _mention_rows(corpus: Corpus, copies: float, random: Random) -> list[Row]:
    if corpus.task.harmless_target(corpus.labels) is None:
        raise UserError(
            f"--augment identity needs a label that means harmless, such as NOT or nothate, but the labels are "
            f"{', '.join(corpus.labels)}. Rename one with --label_map NAME=nothate."
        )
    mentions = group_mentions(corpus, round(copies * HARMLESS_SHARE), random)
    return [
        {"id": "identity", "text": text, corpus.task.column: target, "source": "identity"} for text, target in mentions
    ]
