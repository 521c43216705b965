"""Which posts of a stream are most worth labelling. Memory grows with the number wanted, not with the stream."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from hftools.data.duplicates import digest
from hftools.data.labels import harmless_label
from hftools.data.near_duplicates import DistinctPosts, words_of

CANDIDATES_PER_PICK = 4
# How much a post's likeness to one already picked counts against it, beside its rank by uncertainty.
SIMILARITY_PENALTY = 2.0
MAX_AIM = 3.0


class Candidate[Post](NamedTuple):
    """`certainty` is how far the post's log-odds for one label are from those aimed at."""

    certainty: float
    words: frozenset[str]
    post: Post


class Shortlist[Post]:
    """The least certain posts for one label. Near-duplicates stay out, or one bot's posts would fill it."""

    def __init__(self, size: int) -> None:
        self.size, self.cutoff = size, math.inf
        self.candidates: list[Candidate[Post]] = []
        self.distinct = DistinctPosts()

    def offer(self, posts: Sequence[Post], keys: Sequence[str], certainty: np.ndarray) -> None:
        for index in np.argsort(certainty, kind="stable"):
            if not certainty[index] < self.cutoff:
                return
            if self.distinct.add(words := words_of(keys[index])):
                self.candidates.append(Candidate(float(certainty[index]), words, posts[index]))
            if len(self.candidates) == 2 * self.size:
                self.candidates, self.distinct = self.best(), DistinctPosts()
                self.cutoff = self.candidates[-1].certainty
                for candidate in self.candidates:
                    self.distinct.add(candidate.words)

    def best(self) -> list[Candidate[Post]]:
        return sorted(self.candidates, key=lambda candidate: candidate.certainty)[: self.size]


class Selector[Post]:
    """Picks `count` posts, of which `random_count` are a uniform sample of the distinct posts offered."""

    def __init__(self, labels: Sequence[str], count: int, random_count: int, seed: int) -> None:
        self.count, self.random_count, self.seed = count, random_count, seed
        columns = [index for index, label in enumerate(labels) if label != harmless_label(labels)] or [0]
        size = max(count, math.ceil(CANDIDATES_PER_PICK * count / len(columns)))
        self.shortlists: dict[int, Shortlist[Post]] = {column: Shortlist(size) for column in columns}
        self.sample: dict[str, tuple[str, Post]] = {}
        self.aims: np.ndarray | None = None

    def offer(self, posts: Sequence[Post], keys: Sequence[str], probabilities: np.ndarray) -> None:
        """`keys` are the posts' duplicate keys. The first offer shows how rare each label is."""
        if self.aims is None:
            # Calibration raises a rare label's scores, so the posts that could go either way lie well above 0.5.
            self.aims = np.clip(-log_odds(probabilities.mean(axis=0)), 0, MAX_AIM)
        certainty = np.abs(log_odds(probabilities) - self.aims)
        for column, shortlist in self.shortlists.items():
            shortlist.offer(posts, keys, certainty[:, column])
        if self.random_count:
            # A hash is a random number that a post's copies share.
            lots = {digest(f"{self.seed} {key}"): (key, post) for key, post in zip(keys, posts, strict=True)}
            lots |= self.sample
            self.sample = {lot: lots[lot] for lot in heapq.nsmallest(self.random_count, lots)}

    def picks(self) -> tuple[list[Post], list[Post]]:
        """The uncertain posts, best first, and the random ones. Neither has a near-duplicate in either."""
        distinct = DistinctPosts()
        drawn = [post for key, post in self.sample.values() if distinct.add(words_of(key))]
        varied = in_varied_order([shortlist.best() for shortlist in self.shortlists.values()])
        uncertain = (candidate.post for candidate in varied if distinct.add(candidate.words))
        return list(islice(uncertain, self.count - len(drawn))), drawn


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = probabilities.clip(1e-12, 1 - 1e-12)
    return np.log(clipped) - np.log1p(-clipped)


def in_varied_order[Post](shortlists: list[list[Candidate[Post]]]) -> Iterator[Candidate[Post]]:
    """Maximal marginal relevance. The labels take turns, so a rare one gets as many picks as a common one."""
    candidates = [candidate for shortlist in shortlists for candidate in shortlist]
    index = SimilarityIndex([candidate.words for candidate in candidates])
    ranks = np.concatenate([np.linspace(0, 1, len(shortlist)) for shortlist in shortlists])
    likeness, ends = np.zeros(len(candidates)), np.cumsum([len(shortlist) for shortlist in shortlists])
    turns, left = cycle(zip([0, *ends], ends, strict=False)), len(candidates)
    while left:
        start, end = next(turns)
        costs = ranks[start:end] + SIMILARITY_PENALTY * likeness[start:end]
        if np.isfinite(costs).any():
            best = start + int(costs.argmin())
            ranks[best], left = np.inf, left - 1
            likeness = np.maximum(likeness, index.cosines(candidates[best].words))
            yield candidates[best]


class SimilarityIndex:
    """Posts as sets of words, weighted by inverse document frequency."""

    def __init__(self, posts: list[frozenset[str]]) -> None:
        holders = defaultdict(list)
        for number, words in enumerate(posts):
            for word in words:
                holders[word].append(number)
        self.holders = {word: np.array(numbers) for word, numbers in holders.items()}
        self.squared_weights = {word: math.log1p(len(posts) / len(numbers)) ** 2 for word, numbers in holders.items()}
        self.norms = np.array([self.norm(words) for words in posts])

    def norm(self, words: Iterable[str]) -> float:
        return math.sqrt(math.fsum(self.squared_weights[word] for word in words))

    def cosines(self, words: frozenset[str]) -> np.ndarray:
        products = np.zeros(len(self.norms))
        for word in sorted(words):  # A set's order, and so the rounding, would differ between processes.
            products[self.holders[word]] += self.squared_weights[word]
        return products / self.norms / self.norm(words)
