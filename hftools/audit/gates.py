"""The figures of an audit that a release can be gated on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Gate:
    """A figure, and how to read its values from an audit. The worst value counts."""

    figure: str
    values: Callable[[dict], list[float | None]]
    needs_suite: bool = False


def _in_suite(key: str) -> Callable[[dict], list[float | None]]:
    return lambda audit: [audit["suite"][key]["share"]]


def _by_disguise(read: Callable[[dict], float | None]) -> Callable[[dict], list[float | None]]:
    return lambda audit: [read(row) for row in audit["disguises"]["by_disguise"].values()]


GATES = {
    "min_accuracy": Gate("accuracy on the suite", _in_suite("accuracy"), needs_suite=True),
    "min_hateful_accuracy": Gate("accuracy on its hateful cases", _in_suite("hateful"), needs_suite=True),
    "min_non_hateful_accuracy": Gate("accuracy on its non-hateful cases", _in_suite("non_hateful"), needs_suite=True),
    "min_identity_accuracy": Gate(
        "accuracy on its harmless identity mentions", _in_suite("identity_mentions"), needs_suite=True
    ),
    "max_group_false_positives": Gate(
        "false-positive rate of the worst group",
        lambda audit: [row["false_positives"]["share"] for row in audit["groups"].values() if row["enough_posts"]],
    ),
    "max_swap_flips": Gate("decisions changed by a name swap", lambda audit: [audit["swaps"]["flipped"]["share"]]),
    "min_still_caught": Gate(
        "caught hate still caught, under the worst disguise", _by_disguise(lambda row: row["still_caught"]["share"])
    ),
    "max_false_positive_gain": Gate(
        "false positives gained, under the worst disguise", _by_disguise(lambda row: row["false_positive_gain"])
    ),
    "max_calibration_error": Gate("expected calibration error", lambda audit: [audit["calibration"]["ece"]]),
}


def check_gates(audit: dict, limits: dict[str, float]) -> list[dict]:
    """Each gate's verdict. A figure that could not be measured fails its gate."""
    verdicts = []
    for name, limit in limits.items():
        is_floor = name.startswith("min_")
        values = [value for value in GATES[name].values(audit) if value is not None]
        worst = (min if is_floor else max)(values) if values else None
        met = worst is not None and (worst >= limit if is_floor else worst <= limit)
        verdicts.append({"gate": name, "limit": limit, "value": worst, "met": met})
    return verdicts
