"""What a report quotes from the posts: each label's telling words, and the worst mistakes."""

import math
import random
from collections import Counter
from collections.abc import Iterable
from itertools import compress, groupby

import numpy as np
from tokenizers.pre_tokenizers import Whitespace

from hftools.data.schema import Span
from hftools.data.spans import spans_to_offsets
from hftools.evaluation.doubts import disagreements
from hftools.evaluation.scoring import Scored

CLOUD_WORDS = 45
CLOUD_POSTS = 5_000
WORD_LENGTHS = range(2, 21)
QUOTED_POSTS = 20
QUOTED_CHARACTERS = 600
# Keyed by whether a character is in a gold span, and in a predicted one.
MARKS = {(True, True): "found", (True, False): "missed", (False, True): "extra", (False, False): ""}


def word_clouds(scored: Scored) -> dict[str, list[tuple[str, float]]]:
    """For each label, the words that most set it apart, weighted from 0 to 1."""
    chosen = random.Random(0).sample(range(len(scored.texts)), min(len(scored.texts), CLOUD_POSTS))
    everywhere: Counter[str] = Counter()
    counts: dict[str, Counter[str]] = {label: Counter() for label in scored.labels}
    for index in chosen:
        text, gold = scored.texts[index], scored.gold[index]
        words = _words([text])
        everywhere.update(words)
        if scored.task.per_token:
            for label in {span["label"] for span in gold} & counts.keys():
                counts[label].update(_words(text[s["start"] : s["end"]] for s in gold if s["label"] == label))
        else:
            for label in scored.names(gold):
                counts[label].update(words)
    return {label: cloud for label, own in counts.items() if (cloud := _cloud(own, everywhere))}


def _words(texts: Iterable[str]) -> set[str]:
    prose = (word for text in texts for word in text.lower().split() if not word.startswith(("@", "http", "&")))
    # Unlike Python's \w, this splitter keeps the vowel signs of Indic scripts inside their words.
    pieces = Whitespace().pre_tokenize_str(" ".join(prose))
    return {word for word, _ in pieces if word[0].isalpha() and len(word) in WORD_LENGTHS}


def _cloud(own: Counter[str], everywhere: Counter[str]) -> list[tuple[str, float]]:
    # How far a word's count exceeds its fair share, in standard deviations. This needs no list of stop words.
    share = own.total() / max(everywhere.total(), 1)
    excess = {word: (n - share * everywhere[word]) / math.sqrt(everywhere[word] + 5) for word, n in own.items()}
    top = sorted((word for word in excess if excess[word] > 0), key=lambda word: (-excess[word], word))[:CLOUD_WORDS]
    # The heaviest words go in the middle.
    return [(word, round(excess[word] / excess[top[0]], 2)) for word in top[::2][::-1] + top[1::2]]


def confident_mistakes(scored: Scored) -> list[dict]:
    """The wrong answers that gave the right one the least probability, each with the label that was most wrong."""
    probabilities, tallies = np.asarray(scored.probabilities), scored.task.tallies(scored)
    gold, predicted = tallies["gold"], tallies["predicted"]
    at_fault = gold if scored.task.exclusive else gold != predicted
    worst = np.where(at_fault, np.abs(gold - probabilities), -1).argmax(axis=1)
    return [
        {
            "id": scored.ids[index],
            "text": _shortened(scored.texts[index], 0),
            "gold": ", ".join(compress(scored.labels, gold[index])) or "no label",
            "predicted": ", ".join(compress(scored.labels, predicted[index])) or "no label",
            "label": scored.labels[worst[index]],
            "probability": probabilities[index, worst[index]],
        }
        for index, _ in disagreements(scored)[:QUOTED_POSTS]
    ]


def highlighted_spans(scored: Scored) -> list[dict]:
    """Posts with spans, evenly spread from the worst tagged to the best."""
    scores = scored.task.tallies(scored)["char_f1"]
    ranked = [index for index in np.argsort(scores, kind="stable") if scored.gold[index] or scored.predicted[index]]
    shown = [ranked[int(place)] for place in np.linspace(0, len(ranked) - 1, min(len(ranked), QUOTED_POSTS))]
    return [
        {
            "id": scored.ids[index],
            "pieces": _marked(scored.texts[index], scored.gold[index], scored.predicted[index]),
            "char_f1": scores[index],
        }
        for index in shown
    ]


def _shortened(text: str, start: int) -> str:
    end = start + QUOTED_CHARACTERS
    return text[start:end] + (f" … [{len(text) - end:,} more characters]" if len(text) > end else "")


def _marked(text: str, gold: list[Span], predicted: list[Span]) -> list[tuple[str, str]]:
    """Runs of text with their marks, from a little before the first span."""
    right, found = set(spans_to_offsets(gold)), set(spans_to_offsets(predicted))
    start = max(0, min(right | found, default=0) - 100) if len(text) > QUOTED_CHARACTERS else 0

    def mark(place: tuple[int, str]) -> str:
        return MARKS[place[0] in right, place[0] in found] if place[0] < start + QUOTED_CHARACTERS else ""

    runs = groupby(enumerate(_shortened(text, start), start), key=mark)
    return [("… " if start else "", ""), *(("".join(letter for _, letter in run), kind) for kind, run in runs)]
