"""A model's files as they are uploaded: the card loads from the Hub, and nothing names a local path."""

import json
from pathlib import Path
from typing import Any

from hftools.models.names import TAGGER_FOLDER
from hftools.reporting.card import CARD_FILE, is_local_path, point_card_at, with_valid_metadata, without_folders
from hftools.workflows.ownership import METRICS_FILE, read_record

# transformers and peft note where they loaded things from under keys that end so, at any depth.
PATH_KEYS = ("_path", "_file")
# The keys in these are words and labels, not the names of settings.
VOCABULARIES = ("tokenizer.json", "added_tokens.json")


def public_content(folder: Path, name: str, repo: str, revision: str | None) -> Path | bytes:
    subfolder = TAGGER_FOLDER if name.startswith(f"{TAGGER_FOLDER}/") else ""
    path, record, name = folder / name, read_record(folder / subfolder), name.removeprefix(f"{TAGGER_FOLDER}/")
    settings = list(record.get("arguments", {}).values())
    if name == CARD_FILE:
        card = without_folders(path.read_text(encoding="utf-8"), settings)
        return point_card_at(with_valid_metadata(card), repo, revision, subfolder).encode()
    if path.suffix != ".json" or name in VOCABULARIES:
        return path

    def is_local(source: str) -> bool:
        # A relative path may look like a Hub id, and may be gone by now. The run's record tells them apart.
        return source != record.get("base_model") if record else is_local_path(source)

    def shorten_paths(fields: dict[str, Any]) -> dict[str, Any]:
        paths = {key: value for key, value in fields.items() if key.endswith(PATH_KEYS) and isinstance(value, str)}
        return fields | {key: Path(value).name for key, value in paths.items() if is_local(value)}

    text = path.read_text(encoding="utf-8")
    public = json.loads(text, object_hook=shorten_paths)
    if name == METRICS_FILE:
        public = public_metrics(public, settings)
    return path if public == json.loads(text) else json.dumps(public, indent=2).encode()


def public_metrics(metrics: dict[str, Any], settings: list[Any]) -> dict[str, Any]:
    """The card names the model and the data, without their folders. A tagger uploads its own scores."""
    public = {key: value for key, value in metrics.items() if key not in ("model", "data", "tagger")}
    if "warnings" in public:
        public["warnings"] = [without_folders(warning, settings) for warning in public["warnings"]]
    return public
