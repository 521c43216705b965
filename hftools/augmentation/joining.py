"""Long posts joined from short ones. A classifier that never sees any lets harmless words outweigh an insult."""

from collections.abc import Sequence
from itertools import cycle
from random import Random
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

from hftools.data.schema import UNKNOWN

# Lengths are in UTF-8 bytes, which follow the number of tokens in any script better than words or characters do.
BYTES_PER_TOKEN = 3.3
MIN_BYTES = 160
MIN_JOINED = 48
SHARE_WHEN_SCARCE = 0.1
# Labels on borderline posts are noisy, and one such post among twenty others would teach guessing.
HARMLESS_KEPT, HARMFUL_KEPT = 0.8, 0.9


def join_posts(
    texts: Sequence[str], targets: Sequence[Any], harmless: Any, share: float, token_limit: int, seed: int
) -> tuple[list[tuple[str, Any]], set[int]]:
    """Runs of harmless posts, every other one with a harmful post at a random place, and the posts that they replace.

    They hold up to `share` of the text. The harmless posts inside are not also learnt alone, so an epoch costs as much.
    """
    if not share:
        return [], set()
    table = np.array(targets)
    harmful = ((table.round() != harmless) & (table != UNKNOWN)).reshape(len(table), -1).any(axis=1)
    if harmful.all() or not harmful.any():
        return [], set()
    sizes, longest = [len(text.encode()) + 1 for text in texts], token_limit * BYTES_PER_TOKEN
    ranked = [index for index in rank_by_harm(texts, harmful) if sizes[index] <= longest / 2]
    fillers, insults = [index for index in ranked if not harmful[index]], [index for index in ranked if harmful[index]]
    if not fillers or not insults:
        return [], set()
    random = Random(seed)
    fillers = fillers[: max(1, round(len(fillers) * HARMLESS_KEPT))]
    insults = insults[-max(1, round(len(insults) * HARMFUL_KEPT)) :]
    supply = cycle(random.sample(fillers, len(fillers)))

    joined: list[tuple[str, Any]] = []
    spare = max(sum(sizes[index] for index in fillers) / 2, SHARE_WHEN_SCARCE * sum(sizes))
    replaced, budget = set(), min(share * sum(sizes), spare)
    while budget > 0 or len(joined) < MIN_JOINED:
        insult = [random.choice(insults)] if len(joined) % 2 else []
        wanted = MIN_BYTES * (longest / MIN_BYTES) ** random.random()
        parts: list[int] = []
        size = sum(sizes[index] for index in insult)
        while (not parts or size < wanted) and size + sizes[index := next(supply)] <= longest:
            parts.append(index)
            size += sizes[index]
        if budget > 0:
            replaced.update(parts)
        place = random.randint(0, len(parts))
        parts[place:place] = insult
        target = table[insult[0]] if insult else np.array(harmless)
        target = np.where((table[parts] == UNKNOWN).any(axis=0) & (target.round() != 1), UNKNOWN, target)
        joined.append((" ".join(texts[index] for index in parts), target.tolist()))
        budget -= size
    # They are still needed alone where they are scarce, or where a neighbour's unknown label would hide theirs.
    return joined, replaced if 2 * len(replaced) < len(fillers) and UNKNOWN not in table else set()


def rank_by_harm(texts: Sequence[str], harmful: np.ndarray) -> list[int]:
    """From the most plainly harmless to the most plainly harmful, by naive Bayes on words and Chinese characters."""
    words = HashingVectorizer(token_pattern=r"[\u3400-\u9fff]|\w+", binary=True, alternate_sign=False, n_features=2**16)
    features = words.transform(texts)
    odds = MultinomialNB(alpha=0.1).fit(features, harmful).predict_log_proba(features)
    return np.argsort(odds[:, 1] - odds[:, 0], kind="stable").tolist()
