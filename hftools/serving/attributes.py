"""Which of a model's labels stand for Perspective's attributes and OpenAI's categories."""

from hftools.data.labels import match_label
from hftools.errors import UserError

# The first choice that the model has a label of is taken.
USUAL_LABELS = {
    "TOXICITY": ["toxic"],
    "SEVERE_TOXICITY": ["severe_toxic"],
    "IDENTITY_ATTACK": ["identity_hate", "hate"],
    "INSULT": ["insult"],
    "PROFANITY": ["obscene"],
    "THREAT": ["threat"],
}
CATEGORIES = {
    "harassment": ["toxic+insult"],
    "harassment/threatening": [],
    "hate": ["identity_hate"],
    "hate/threatening": [],
    "illicit": [],
    "illicit/violent": [],
    "self-harm": [],
    "self-harm/instructions": [],
    "self-harm/intent": [],
    "sexual": [],
    "sexual/minors": [],
    "violence": ["threat"],
    "violence/graphic": [],
}


def map_attributes(labels: list[str], request: str | None) -> dict[str, list[str]]:
    requested = _requested(labels, request, "--attributes")
    return _by_default(labels, USUAL_LABELS) | {name.upper(): own for name, own in requested.items()}


def map_categories(labels: list[str], request: str | None) -> dict[str, list[str]]:
    requested = {name.lower(): own for name, own in _requested(labels, request, "--categories").items()}
    if unknown := requested.keys() - CATEGORIES.keys():
        raise UserError(f"--categories expects some of {', '.join(CATEGORIES)}, found {min(unknown)!r}.")
    return _by_default(labels, CATEGORIES) | requested


def _by_default(labels: list[str], usual: dict[str, list[str]]) -> dict[str, list[str]]:
    """A name stands for its usual labels, or else for a label that is spelt like it."""
    mapped = {}
    for name, choices in usual.items():
        found = (list(filter(None, _matches(choice, labels))) for choice in [*choices, name])
        if own := next(filter(None, found), None):
            mapped[name] = own
    return mapped


def _requested(labels: list[str], request: str | None, flag: str) -> dict[str, list[str]]:
    mapped = {}
    for pair in request.split(",") if request else []:
        name, _, joined = pair.partition("=")
        found = _matches(joined, labels)
        if not name.strip() or None in found:
            raise UserError(
                f"{flag} expects NAME=label or NAME=label+label, found {pair!r}. "
                f"The model's labels are {', '.join(labels)}."
            )
        mapped[name.strip()] = [label for label in labels if label in found]
    return mapped


def _matches(joined: str, labels: list[str]) -> list[str | None]:
    return [match_label(name, labels) for name in joined.split("+")]
