"""One target for each post from several annotators' votes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from hftools.data.examples import Example, Labelled
from hftools.data.labels import label_key
from hftools.data.schema import Span
from hftools.data.spans import offsets_to_spans


def merge_votes(labelled: Labelled, post_of: Callable[[Example], Hashable]) -> Labelled:
    """A tied class leaves its post out. A tied label among several is unknown."""
    ballots = _ballots(labelled, post_of)
    if len(ballots) == len(labelled.examples):
        return labelled
    task = labelled.task
    decide = _marked_by_most if task.per_token else _commonest_class if task.exclusive else _labels_of_most
    decided = [votes[0] if len(votes) == 1 else decide(votes) for votes in ballots]
    kept = [example for example in decided if example]
    undecided = sum(
        bool(example and example.unknown - frozenset.intersection(*(vote.unknown for vote in votes)))
        for example, votes in zip(decided, ballots, strict=True)
    )
    merged = replace(labelled, examples=kept)
    merged = merged.noting(len(ballots), f"took the majority of {len(labelled.examples):,} votes; posts")
    merged = merged.noting(sum(map(_disagree, ballots)), "posts whose votes disagree")
    merged = merged.noting(len(ballots) - len(kept), "left out posts with a tie")
    return merged.noting(undecided, "posts with a tie on a label, which is then unknown")


def merge_repeated_posts(labelled: Labelled, declared: bool | None, names_annotators: bool) -> Labelled:
    """Rows with one text are votes if the user says so, a column names annotators, or most repeat and some disagree."""

    def post_of(example: Example) -> Hashable:
        return example.text, example.split

    if declared or (declared is None and names_annotators):
        return merge_votes(labelled, post_of)
    repeats = Counter(example.text for example in labelled.examples)
    repeated = replace(labelled, examples=[example for example in labelled.examples if repeats[example.text] > 1])
    disagreements = sum(map(_disagree, _ballots(repeated, post_of)))
    if declared is None and disagreements and 2 * len(repeats) <= len(labelled.examples):
        return merge_votes(labelled, post_of)
    return labelled.noting(disagreements, "kept posts that recur with other labels (--majority_vote merges them)")


def majority_spans(votes: Sequence[Sequence[Span]]) -> list[Span]:
    """The characters that more than half of the annotators marked, under their commonest label."""
    marks = defaultdict(list)
    for spans in votes:
        for at, label in {at: span["label"] for span in spans for at in range(span["start"], span["end"])}.items():
            marks[at].append(label)
    agreed = []
    for span in offsets_to_spans(at for at, labels in marks.items() if 2 * len(labels) > len(votes)):
        labels = Counter(label for at in range(span["start"], span["end"]) for label in marks[at])
        agreed.append(Span(start=span["start"], end=span["end"], label=max(sorted(labels), key=labels.__getitem__)))
    return agreed


def _ballots(labelled: Labelled, post_of: Callable[[Example], Hashable]) -> list[list[Example]]:
    ballots = defaultdict(list)
    for example in labelled.examples:
        ballots[post_of(example)].append(example)
    return list(ballots.values())


def _disagree(votes: list[Example]) -> bool:
    def answer(vote: Example) -> Hashable:
        parts = vote.target if isinstance(vote.target, list) else [vote.target]
        return frozenset(label_key(str(part)) for part in parts)

    return len(votes) > 1 and len(set(map(answer, votes))) > 1


def _commonest_class(votes: list[Example]) -> Example | None:
    (winner, most), *others = Counter(label_key(vote.target) for vote in votes).most_common(2)
    if others and others[0][1] == most:
        return None
    return votes[0].with_target(next(vote.target for vote in votes if label_key(vote.target) == winner))


def _labels_of_most(votes: list[Example]) -> Example:
    spelled = {label_key(name): name for vote in votes for name in (*vote.target, *vote.unknown)}
    ayes = Counter(key for vote in votes for key in set(map(label_key, vote.target)))
    abstentions = Counter(label_key(name) for vote in votes for name in vote.unknown.difference(vote.target))
    leads = {name: 2 * ayes[key] - (len(votes) - abstentions[key]) for key, name in spelled.items()}
    tied = frozenset(name for name, lead in leads.items() if lead == 0)
    return votes[0].with_target(sorted(name for name, lead in leads.items() if lead > 0), tied)


def _marked_by_most(votes: list[Example]) -> Example:
    return votes[0].with_target(majority_spans([vote.target for vote in votes]))
