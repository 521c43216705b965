"""Data sets whose files are not one table of posts. Each function makes one; a description names it as `converter`."""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from hftools.data.schema import Span
from hftools.data.spans import DEFAULT_LABEL, OUTSIDE, tags_to_spans
from hftools.data.tables import read_table
from hftools.data.votes import majority_spans

# The rows, and a count of each thing that was left out or changed.
Converted = tuple[list[dict[str, Any]], dict[str, int]]


def hatexplain(posts_file: Path, divisions_file: Path) -> Converted:
    """The label and targets that most annotators chose, and the words in at least half of the rationales."""
    split_of = {post: split for split, posts in json.loads(divisions_file.read_bytes()).items() for post in posts}
    rows, counts = [], Counter[str]()
    for identifier, post in json.loads(posts_file.read_bytes()).items():
        annotators, words = post["annotators"], post["post_tokens"]
        [(label, votes)] = Counter(annotator["label"] for annotator in annotators).most_common(1)
        counts["posts whose votes disagree"] += votes < len(annotators)
        if 2 * votes <= len(annotators) or identifier not in split_of:
            counts["left out posts with no majority or in no split"] += 1
            continue
        targets = Counter(target for annotator in annotators for target in set(annotator["target"]))
        rationales = [marks for marks in post["rationales"] if len(marks) == len(words)]
        counts["left out rationales that do not fit their post"] += len(post["rationales"]) - len(rationales)
        shares = [sum(marks) / len(rationales) for marks in zip(*rationales, strict=True)] or [0] * len(words)
        ends = accumulate(len(word) + 1 for word in words)
        pieces = [(end - 1 - len(word), end - 1) for word, end in zip(words, ends, strict=True)]
        spans = tags_to_spans(pieces, [f"I-{DEFAULT_LABEL}" if share >= 0.5 else OUTSIDE for share in shares])
        row = {"id": identifier, "text": " ".join(words), "label": label, "split": split_of[identifier]}
        row["targets"] = sorted(target for target, count in targets.items() if 2 * count > len(annotators))
        rows.append(row | {"spans": [span for span in spans if span["start"] < span["end"]]})
    return rows, counts


def civil(comments_file: Path, annotations_file: Path, spans_file: Path) -> Converted:
    """The share of raters who found a comment toxic or marked each type of span, and what most of them marked."""
    types = {"insult": "Insult", "threat": "Threat", "identity_attack": "Identity", "obscene": "Profane"}

    def grouped(path: Path, column: str) -> dict[str, list[dict[str, Any]]]:
        groups = defaultdict(list)
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in csv.DictReader(file):
                groups[cells[column]].append(cells)
        return groups

    annotations, marked = grouped(annotations_file, "comment_id"), grouped(spans_file, "annotation")
    rows, counts = [], Counter[str]()
    for _, comment in read_table(comments_file).rows:
        text, raters = comment["comment_text"], annotations[comment["comment_id"]]
        if not raters:
            counts["left out comments with no rater"] += 1
            continue
        marks = [marked[rater["annotation"]] for rater in raters]
        counts["cut spans at the end of their comment"] += sum(
            int(one["end"]) > len(text) for own in marks for one in own
        )
        spans = [
            [Span(start=int(one["start"]), end=min(int(one["end"]), len(text)), label=DEFAULT_LABEL) for one in own]
            for own in marks
        ]
        row = {"id": comment["comment_id"], "text": text, "spans": majority_spans(spans)}
        row["toxic"] = sum(rater["not toxic"] != "True" for rater in raters) / len(raters)
        for label, start in types.items():
            row[label] = sum(any(one["type"].startswith(start) for one in own) for own in marks) / len(raters)
        rows.append(row)
    return rows, counts


CONVERTERS: dict[str, Callable[..., Converted]] = {"hatexplain": hatexplain, "civil": civil}
