"""Posts which teach that naming a group is not what makes a post hateful."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from itertools import cycle
from random import Random

from hftools.augmentation.identities import GROUPS, Group, find_mentions, swap_group


def swappable_groups(text: str) -> list[Group]:
    return [mention.group for mention in find_mentions(text) if mention.form]


def draw_swap(text: str, random: Random) -> Callable[[str], str]:
    """A function that renames one of the post's groups to one of the same kind, so that its `target_` labels hold."""
    present = swappable_groups(text)
    pairs = [(old, new) for old in present for new in GROUPS if new.category == old.category and new not in present]
    if not pairs:
        return str
    old, new = random.choice(pairs)
    return partial(swap_group, old=old, new=new)


def harmless_sentences(random: Random) -> Iterator[str]:
    """Endless harmless sentences about groups. Each frame comes once before any comes twice."""
    lines = files(__package__).joinpath("harmless_frames.txt").read_text(encoding="utf-8").splitlines()
    frames = [line for line in lines if not line.startswith("#")]
    for frame in cycle(random.sample(frames, len(frames))):
        sentence = frame.format(**draw_group(random))
        # Real posts are often untidy, so tidiness must not come to mean harmless.
        sentence = sentence[0].upper() + sentence[1:] if random.random() < 0.7 else sentence.lower()
        yield sentence if random.random() < 0.5 else sentence.removesuffix(".")


def draw_group(random: Random) -> dict[str, str]:
    """The ways in which a frame can name one group."""
    # The category comes first, or the many nationalities would crowd out gender and disability.
    category = random.choice(sorted({group.category for group in GROUPS}))
    group = random.choice([group for group in GROUPS if group.category == category])
    return {
        "people": group.name,
        "adjective": group.adjective,
        "a_person": _with_article(group.singular),
        "an_adjective": _with_article(group.adjective),
    }


def _with_article(words: str) -> str:
    return f"{'an' if words[0] in 'aeiouAEIOU' else 'a'} {words}"
