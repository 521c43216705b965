"""The card of a model that `hftools calibrate` copied. The original's scores no longer hold, and are left out."""

import re
from pathlib import Path

from hftools.reporting import summary
from hftools.reporting.card import CARD_FILE, LOCAL_SOURCE, lasting_sections
from hftools.reporting.pages import render


def write_calibrated_card(folder: Path, model: str, source: str, metrics: dict, thresholds: dict[str, float]) -> None:
    """`model` is the original as the user named it, and `source` is where it was read from."""
    card = render(
        "calibrated_card.md.jinja",
        source=LOCAL_SOURCE,
        hub_id=None if Path(model).expanduser().exists() else model,
        metrics=metrics,
        point=metrics["operating_point"],
        thresholds=thresholds,
        summary=summary,
        **lasting_sections(source),
    )
    (folder / CARD_FILE).write_text(re.sub(r"\n{3,}", "\n\n", card).rstrip() + "\n", encoding="utf-8")
