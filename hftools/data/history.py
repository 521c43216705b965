"""Which posts a model and its ancestors have seen, as hashes. A later run's splits follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hftools.data.duplicates import digest
from hftools.data.splits import Item


class UnlistedRun(NamedTuple):
    """A run that kept no list of its training posts. `tested` has the digests of its test posts as they were typed."""

    tested: list[str]
    validation_fingerprint: str
    datasets: list[str]
    # Then its test posts are no sample of its training file, and say nothing of which file that was.
    had_own_test_file: bool


@dataclass(frozen=True)
class History:
    """The sets hold digests of duplicate keys."""

    learnt: frozenset[str] = frozenset()
    validated: frozenset[str] = frozenset()
    tested: frozenset[str] = frozenset()
    unlisted: list[UnlistedRun] = field(default_factory=list)
    # A model picked these for labelling, so they are no fair sample of posts.
    suggested: frozenset[str] = frozenset()

    @property
    def seen(self) -> frozenset[str]:
        return self.learnt | self.validated | self.tested

    def __or__(self, other: History) -> History:
        learnt = self.learnt | other.learnt
        validated, tested = self.validated | other.validated, self.tested | other.tested
        unlisted, suggested = self.unlisted + other.unlisted, self.suggested | other.suggested
        return History(learnt, validated - learnt, tested - learnt, unlisted, suggested)

    @property
    def leaves_nothing_out(self) -> bool:
        """Whether next to no posts were left unlearnt to validate or test on, as after folds or a refit."""
        return bool(self.learnt) and (not self.tested or 100 * len(self.validated) < len(self.learnt))

    def barred(self, split: str, items: list[Item]) -> set[str]:
        """The keys that may not be drawn for this split. Validation posts set thresholds, so they are not tested on."""
        train_only = self.learnt | self.suggested
        return keys_among(items, train_only | (self.validated - self.tested) if split == "test" else train_only)

    def preferred(self, split: str, items: list[Item]) -> set[str]:
        return keys_among(items, self.tested if split == "test" else self.validated)

    def presuming(self, run: UnlistedRun, suspects: list[Item], held_out: History) -> History:
        """With all `suspects` as learnt by this run, but for those that it is known to have held out."""
        learnt = hashes(item.key for item in suspects) - held_out.tested - held_out.validated
        others = replace(self, unlisted=[other for other in self.unlisted if other is not run])
        return others | replace(held_out, learnt=learnt)


def hashes(keys: Iterable[str]) -> frozenset[str]:
    return frozenset(map(digest, keys))


def keys_among(items: list[Item], digests: frozenset[str]) -> set[str]:
    return {item.key for item in items if digest(item.key) in digests} if digests else set()
