"""Posts for a teacher to label, made so that a student learns more than the training file shows."""

from collections.abc import Sequence
from random import Random

from hftools.augmentation.copies import vary

MAX_FRAGMENT_LENGTH = 10
# More posts than this are variety enough, and each copy costs the teacher as much as its post.
MAX_COPIES = 40_000


def transfer_posts(posts: Sequence[str], words: Sequence[str], fragments: int, seed: int) -> list[str]:
    """A changed copy of each post, short fragments of them, and each of the teacher's words inside a fragment.

    A fragment costs the teacher little and shows which words earned a post its score. The words teach what the
    teacher knows of vocabulary that the posts never use.
    """
    random = Random(seed)
    split = [pieces for post in posts if (pieces := post.split())]

    def fragment(longest: int) -> list[str]:
        pieces = random.choice(split)
        length = min(random.randint(1, longest), len(pieces))
        start = random.randint(0, len(pieces) - length)
        return pieces[start : start + length]

    def around(word: str) -> list[str]:
        pieces = fragment(MAX_FRAGMENT_LENGTH // 2)
        pieces.insert(random.randint(0, len(pieces)), word)
        return pieces

    made = [*(fragment(MAX_FRAGMENT_LENGTH) for _ in range(fragments)), *map(around, words)]
    copies = vary(random.sample(posts, min(len(posts), MAX_COPIES)), ["swap", "delete"], seed)
    return list(dict.fromkeys([*copies, *map(" ".join, made)]))
