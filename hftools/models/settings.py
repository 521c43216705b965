"""`--model_settings`: changes to a custom model's config, checked before anything is built."""

from dataclasses import fields
from typing import Any, get_args

from transformers import PreTrainedConfig

from hftools.errors import UserError

_NOT_SETTINGS = {"vocab_size", "num_stems", "options", "encoder_config"} | {f.name for f in fields(PreTrainedConfig)}
_MINIMUM = {"max_vocabulary": 4, "max_position_embeddings": 8}


def apply_settings(config: PreTrainedConfig, settings: str | None) -> None:
    """Apply text such as `num_blocks=9,hidden_size=64`."""
    kinds = {field.name: field.type for field in fields(config) if field.name not in _NOT_SETTINGS}
    for setting in settings.split(",") if settings else []:
        name, _, text = (part.strip() for part in setting.partition("="))
        if name not in kinds:
            raise UserError(f"--model_settings has {name!r}, but this model's settings are {', '.join(sorted(kinds))}.")
        minimum = 0 if name in getattr(config, "may_be_zero", ()) else _MINIMUM.get(name, 1)
        value, expected = _parse(text, kinds[name], minimum)
        if value is None:
            raise UserError(f"--model_settings expected {expected} for {name}, found {text!r}.")
        setattr(config, name, value)
    if "num_heads" in kinds and config.hidden_size % config.num_heads:
        raise UserError(
            f"--model_settings expected hidden_size to be a multiple of num_heads, "
            f"found {config.hidden_size} and {config.num_heads}."
        )


def _parse(text: str, kind: Any, minimum: int) -> tuple[Any, str]:
    """The value, or None if the text is not one, and what was expected in words."""
    if kind is bool:
        return {"true": True, "false": False}.get(text.lower()), "true or false"
    if kind is int:
        return int(text) if text.isdecimal() and int(text) >= minimum else None, f"a whole number from {minimum} up"
    if kind is float:
        is_share = text.replace(".", "", 1).isdecimal() and float(text) < 1
        return float(text) if is_share else None, "a share from 0 to below 1"
    return text if text in get_args(kind) else None, " or ".join(get_args(kind))
