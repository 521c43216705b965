"""Label names: which spellings are one label, their order, and which one means harmless."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from hftools.files.table import name_key as label_key

# Such a label says whom abuse is aimed at, and flags nothing by itself.
TARGET_PREFIX = "target_"
HATE_LABELS = ("hate", "hatespeech", "hateful")
# In order of certainty: a model with both "neutral" and "0" means the first.
_HARMLESS = (
    *("not", "none", "neither", "normal", "harmless", "clean", "benign", "safe", "acceptable", "ok", "neutral"),
    *("no", "false", "0", "label0"),
)
_HARM = re.compile(r"hat|hof|tox|severe|off|abus|insult|obscene|threat|identity|sexis|racis|harm")
_NEGATED_HARM = re.compile(rf"(not|non|no)({_HARM.pattern})")


def match_label(name: str, labels: Sequence[str]) -> str | None:
    """The label that `name` spells, if any."""
    if name in labels:
        return name
    key = label_key(name)
    return next((label for label in labels if label_key(label) == key), None)


def harmless_label(labels: Sequence[str]) -> str | None:
    """The label whose name says that a post is harmless, if there is one."""
    by_key = {label_key(label): label for label in labels}
    negated = [key for key in by_key if _NEGATED_HARM.match(key)]
    opposites = [f"{prefix}{key}" for key in by_key for prefix in ("not", "non", "no")]
    # As in GermEval. Among several kinds of abuse, "other" is more often one more kind.
    rest = ["other"] if len(labels) == 2 and any(map(_HARM.match, by_key)) else []
    return next((by_key[key] for key in (*negated, *_HARMLESS, *opposites, *rest) if key in by_key), None)


def label_names(values: Iterable[str]) -> list[str]:
    """The distinct labels, each in its commonest spelling, sorted so that the order of rows does not matter."""
    names: dict[str, str] = {}
    for name, _ in sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        names.setdefault(label_key(name), name)
    return [names[key] for key in sorted(names, key=lambda key: (len(key) if key.isdecimal() else 0, key))]
