"""Short English posts from our own frames: everyday chat that looks abusive, and plain threats and insults."""

import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from random import Random

import yaml

from hftools.augmentation.counterfactuals import draw_group, harmless_sentences

SOURCE = "written"
CREDIT = "Posts made from the frames bundled with hftools: model-written and model-labelled"


def written_posts(seed: int, kinds: list[str] | None = None) -> Iterator[tuple[str, list[str]]]:
    """Each post with its labels, which are none for a harmless one."""
    written = yaml.load(files(__package__).joinpath("written_posts.yaml").read_bytes(), yaml.BaseLoader)
    random = Random(seed)
    for kind in map(written["posts"].get, kinds or written["posts"]):
        for frame in random.choices(kind["frames"], k=int(kind["count"])):
            text = fill(frame, written["slots"], random)
            # Neither tidiness nor its lack may give the label away.
            text = random.choice([text, text.lower(), text[0].upper() + text[1:]])
            yield text + (random.choice(["", "", ".", "!"]) if text[-1].isalnum() else ""), kind["labels"]


def fill(frame: str, slots: dict[str, list[str]], random: Random) -> str:
    group = draw_group(random)
    return re.sub(r"{(\w+)}", lambda slot: group.get(slot[1]) or random.choice(slots[slot[1]]), frame)


def everyday_posts(count: int, seed: int) -> list[str]:
    """Harmless posts with no rude word in them: chat, and sentences about groups."""
    random = Random(seed)
    chat = [text for text, _ in written_posts(seed, kinds=["games", "names", "greetings"])]
    chosen = random.sample(chat, min(count // 5, len(chat)))
    return [*chosen, *islice(harmless_sentences(random), 4 * len(chosen))]
