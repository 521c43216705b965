"""Which scores rest on too few posts to be trusted."""

import numpy as np

# A share of 20 posts is still uncertain by about 20 points either way.
FEW_POSTS = 20
ROUGH = "*"
SPAN_SCORES = ("char_precision", "char_recall", "span_precision", "span_recall", "span_f1")


def posts_behind(scores: dict, key: str) -> int:
    """How many posts one of a split's scores rests on."""
    if key == "spanless_marked":
        return scores.get("spanless_posts", 0)
    if key in SPAN_SCORES:
        return scores["examples"] - scores.get("spanless_posts", 0)
    if key in ("macro_f1", "weighted_f1"):
        return min(scores["examples"], sum(_supports(scores).values()))
    return scores["examples"]


def flagged_posts(scores: dict) -> dict[str, int]:
    """How many posts were given each label, which is what its precision rests on. Nothing for a tagger."""
    if "confusion" not in scores:
        return {}
    confusion = np.array(scores["confusion"])
    counts = confusion.sum(axis=0) if confusion.ndim == 2 else confusion[:, :, 1].sum(axis=1)
    return dict(zip(scores["per_class"], counts.tolist(), strict=True))


def cautions(scores: dict, validation: dict | None = None) -> list[str]:
    """Sentences on a split's rough scores, and on the labels that it or the validation posts lack."""
    notes = []
    if thin := _thin_parts(scores):
        notes.append(f"Scores marked {ROUGH} rest on fewer than {FEW_POSTS} posts and may be far off: {thin}.")
    if lacking := _lacking(scores):
        notes.append(f"No scored post is labelled {lacking}, so how much of it the model catches is unknown.")
    if lacking := _lacking(validation or {}):
        notes.append(
            f"No validation post is labelled {lacking}, so no threshold for it could be fitted or checked. "
            "Label more such posts."
        )
    return notes


def _supports(scores: dict) -> dict[str, int]:
    return {label: own["support"] for label, own in scores.get("per_class", {}).items()}


def _lacking(scores: dict) -> str:
    return " or ".join(label for label, posts in _supports(scores).items() if not posts)


def _thin_parts(scores: dict) -> str:
    if scores["examples"] < FEW_POSTS:
        return f"all of them ({scores['examples']})"
    parts = _supports(scores)
    for label, posts in flagged_posts(scores).items():
        if not 0 < parts[label] < FEW_POSTS:
            parts[f"the precision of {label}"] = posts
    if "spanless_posts" in scores:
        parts["posts with spans"] = posts_behind(scores, "span_f1")
        parts["span-free posts"] = scores["spanless_posts"]
    for name, own in scores.get("by_source", {}).items():
        counts = (posts_behind(own, key) for key in ("examples", "macro_f1", "span_f1", "spanless_marked"))
        parts[f"the source {name}"] = min(filter(None, counts))
    return ", ".join(f"{name} ({posts})" for name, posts in parts.items() if 0 < posts < FEW_POSTS)
