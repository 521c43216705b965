"""What each post adds to a score.

Every score is a function of these counts summed over posts, so the same few lines give the score of a split, of its
baseline, and of a thousand resamples at once.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hftools.data.schema import UNKNOWN, Span, Task
from hftools.data.spans import spans_to_offsets

# Name -> counts, with posts along the first axis. Once summed, that axis is gone or runs over resamples.
Tallies = dict[str, np.ndarray]


def indicators(answers: Any, label_count: int) -> np.ndarray:
    """Label indices, or rows of 0s and 1s, as a posts-by-labels table of booleans."""
    answers = np.asarray(answers)
    return answers == 1 if answers.ndim == 2 else answers[:, None] == np.arange(label_count)


def known_cells(gold: Any) -> np.ndarray:
    """Where the posts-by-labels table has a right answer. It broadcasts over the labels of a single-label task."""
    return np.asarray(gold).reshape(len(gold), -1) != UNKNOWN


def label_columns(probabilities: Any, gold: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each label, on the posts where it is known: whether it holds, and its probability."""
    scores = np.asarray(probabilities, dtype=float)
    present, known = indicators(gold, scores.shape[1]), np.broadcast_to(known_cells(gold), scores.shape)
    return [(holds[rows], own[rows]) for holds, own, rows in zip(present.T, scores.T, known.T, strict=True)]


def label_tallies(gold: Any, predicted: Any, label_count: int) -> Tallies:
    gold, predicted = indicators(gold, label_count), indicators(predicted, label_count) & known_cells(gold)
    return {
        "posts": np.ones(len(gold), dtype=bool),
        "correct": (gold == predicted).all(axis=1),
        "hits": gold & predicted,
        "gold": gold,
        "predicted": predicted,
    }


def character_tallies(gold: Sequence[list[Span]], predicted: Sequence[list[Span]]) -> Tallies:
    """Counts of marked characters, and SemEval-2021's F1 over them, which is 1 with no span and none predicted."""
    counts = [
        (len(set(right).intersection(found)), len(right), len(found))
        for right, found in zip(map(spans_to_offsets, gold), map(spans_to_offsets, predicted), strict=True)
    ]
    hits, right, found = np.array(counts, dtype=int).reshape(-1, 3).T
    return {
        "posts": np.ones(len(counts), dtype=bool),
        "char_f1": np.where(right + found > 0, ratio(2 * hits, right + found), 1.0),
        "char_hits": hits,
        "char_gold": right,
        "char_predicted": found,
        "spanless": right == 0,
        "spanless_marked": (right == 0) & (found > 0),
    }


def tag_tallies(gold: Sequence[list[str]], predicted: Sequence[list[str]]) -> Tallies:
    """Counts of each word tag, and of whole spans as seqeval's strict mode reads them."""
    tags = sorted({tag for post in (*gold, *predicted) for tag in post})
    words, spans = [], []
    for right, found in zip(gold, predicted, strict=True):
        hits = [tag for tag, other in zip(right, found, strict=True) if tag == other]
        words.append([[post.count(tag) for tag in tags] for post in (hits, right, found)])
        right_spans, found_spans = _entities(right), _entities(found)
        spans.append([len(right_spans & found_spans), len(right_spans), len(found_spans)])
    names = ("hits", "gold", "predicted")
    return {
        **{f"token_{name}": counts for name, counts in zip(names, np.array(words).swapaxes(0, 1), strict=True)},
        **{f"span_{name}": counts for name, counts in zip(names, np.array(spans).T, strict=True)},
    }


def _entities(tags: list[str]) -> set[tuple]:
    from seqeval.scheme import IOB2, Entities

    return {entity.to_tuple() for entity in Entities([tags], IOB2).entities[0]}


def summed(tallies: Tallies) -> Tallies:
    return {name: counts.sum(axis=0) for name, counts in tallies.items()}


def ratio(part: Any, whole: Any) -> np.ndarray:
    """`part / whole`, and 0 where the whole is 0."""
    return part / np.where(whole == 0, 1, whole)


def f1(sums: Tallies, prefix: str = "") -> np.ndarray:
    return ratio(2 * sums[f"{prefix}hits"], sums[f"{prefix}gold"] + sums[f"{prefix}predicted"])


def _macro_f1(sums: Tallies, prefix: str = "") -> np.ndarray:
    # A label that neither occurs nor is predicted has no F1, so it is left out of the mean.
    occurring = (sums[f"{prefix}gold"] + sums[f"{prefix}predicted"]) > 0
    return ratio(f1(sums, prefix).sum(axis=-1), occurring.sum(axis=-1))


def scores_from(sums: Tallies) -> dict[str, np.ndarray]:
    """Every score that the summed tallies allow."""
    scores = {}
    if "correct" in sums:
        scores["accuracy"] = ratio(sums["correct"], sums["posts"])
        scores["macro_f1"] = _macro_f1(sums)
        scores["weighted_f1"] = ratio((f1(sums) * sums["gold"]).sum(axis=-1), sums["gold"].sum(axis=-1))
    if "char_f1" in sums:
        scores["char_f1"] = ratio(sums["char_f1"], sums["posts"])
        if sums["spanless"].any():
            scores["spanless_marked"] = ratio(sums["spanless_marked"], sums["spanless"])
    for unit in ("char", "span"):
        if f"{unit}_hits" in sums:
            scores[f"{unit}_precision"] = ratio(sums[f"{unit}_hits"], sums[f"{unit}_predicted"])
            scores[f"{unit}_recall"] = ratio(sums[f"{unit}_hits"], sums[f"{unit}_gold"])
    if "span_hits" in sums:
        scores["span_f1"] = f1(sums, "span_")
        scores["token_macro_f1"] = _macro_f1(sums, "token_")
    return scores


def total_scores(tallies: Tallies) -> dict[str, float]:
    return {name: float(score) for name, score in scores_from(summed(tallies)).items()}


def majority_baseline(task: Task, labels: list[str], gold: np.ndarray) -> dict:
    """A classifier's commonest right answer, and the scores of always giving it."""
    shares = ratio(indicators(gold, len(labels)).sum(axis=0), known_cells(gold).sum(axis=0))
    [chosen] = indicators(task.decide(shares[None], labels), len(labels))
    tallies = label_tallies(gold, np.tile(chosen, (len(gold), 1)), len(labels))
    answer = ", ".join(labels[index] for index in np.flatnonzero(chosen))
    return {"answer": answer or "no label", **total_scores(tallies)}
