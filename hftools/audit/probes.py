"""Change posts in ways that should not matter, and see whether the model's verdicts change."""

from random import Random

import numpy as np

from hftools.audit.cases import Cases
from hftools.audit.detector import Detector, Verdicts
from hftools.audit.measures import members, rate
from hftools.augmentation.disguises import DISGUISES
from hftools.augmentation.identities import GROUPS, Group, find_mentions, swap_group

SWAPS_PER_POST = 3


def _sample(posts: list, size: int, random: Random) -> list:
    return random.sample(posts, min(size, len(posts)))


def probe_disguises(detector: Detector, cases: Cases, verdicts: Verdicts, size: int, seed: int) -> dict:
    """Under each disguise, how much caught hate is still caught, and how many more harmless posts are flagged."""
    caught = _sample(np.flatnonzero(cases.hateful & verdicts.flagged).tolist(), size, Random(seed))
    harmless = _sample(np.flatnonzero(~cases.hateful).tolist(), size, Random(seed))
    rows = {}
    for name, disguise in DISGUISES.items():
        # Seeded by post, so that two models meet the same disguise of the same post.
        disguised = {post: disguise(cases.texts[post], Random(f"{seed} {name} {post}")) for post in caught + harmless}
        # A post that the disguise could not alter would pass for free.
        posts = [post for post, text in disguised.items() if text != cases.texts[post]]
        flagged, hateful = detector.judge([disguised[post] for post in posts]).flagged, cases.hateful[posts]
        before, after = rate(verdicts.flagged[posts][~hateful]), rate(flagged[~hateful])
        rows[name] = {
            "still_caught": rate(flagged[hateful]),
            "false_positives_before": before,
            "false_positives_after": after,
            "false_positive_gain": (after["count"] - before["count"]) / after["of"] if after["of"] else None,
        }
    return {"caught_posts": len(caught), "harmless_posts": len(harmless), "by_disguise": rows}


def _named_group(text: str) -> Group | None:
    return next((mention.group for mention in find_mentions(text) if mention.form), None)


def probe_swaps(detector: Detector, cases: Cases, verdicts: Verdicts, size: int, seed: int) -> dict:
    """How far scores move when a group's name gives way to another of its kind, such as one religion to another."""
    random = Random(seed)
    named = [(post, group) for post, text in enumerate(cases.texts) if (group := _named_group(text))]
    chosen = _sample(named, size, random)
    posts, names, texts = [], [], []
    for post, old in chosen:
        peers = [group for group in GROUPS if group.category == old.category and group != old]
        for new in _sample(peers, SWAPS_PER_POST, random):
            posts.append(post)
            names.append([new.name])
            texts.append(swap_group(cases.texts[post], old, new))
    swapped = detector.judge(texts)
    shifts, flipped = swapped.scores - verdicts.scores[posts], swapped.flagged != verdicts.flagged[posts]
    return {
        "posts": len(chosen),
        "flipped": rate(flipped),
        "mean_shift": float(np.abs(shifts).mean()) if posts else None,
        "largest_shift": float(np.abs(shifts).max()) if posts else None,
        "by_new_name": {
            name: {"mean_change": float(shifts[swaps].mean()), "flipped": rate(flipped[swaps])}
            for name, swaps in members(names).items()
        },
    }
