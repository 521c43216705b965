"""Which of a model's labels stand for which of Perspective's attributes."""

from hftools.data.labels import match_label
from hftools.errors import UserError

USUAL_LABELS = {
    "TOXICITY": ["toxic"],
    "SEVERE_TOXICITY": ["severe_toxic"],
    "IDENTITY_ATTACK": ["identity_hate", "hate"],
    "INSULT": ["insult"],
    "PROFANITY": ["obscene"],
    "THREAT": ["threat"],
}


def map_attributes(labels: list[str], request: str | None) -> dict[str, list[str]]:
    """Attribute to labels. Their usual labels and the attributes' own names map themselves; `request` adds the rest."""
    attributes = {
        attribute: [label]
        for attribute, names in USUAL_LABELS.items()
        if (label := next(filter(None, (match_label(name, labels) for name in [*names, attribute])), None))
    }
    for pair in request.split(",") if request else []:
        attribute, _, names = pair.partition("=")
        found = [match_label(name, labels) for name in names.split("+")]
        if not attribute.strip() or None in found:
            raise UserError(
                f"--attributes expects ATTRIBUTE=label or ATTRIBUTE=label+label, found {pair!r}. "
                f"The model's labels are {', '.join(labels)}."
            )
        attributes[attribute.strip().upper()] = [label for label in labels if label in found]
    return attributes
