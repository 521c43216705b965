"""A run's model card. It may be published, so it holds no post and no local path."""

import os
import re
from pathlib import Path

from huggingface_hub import EvalResult, ModelCardData

from hftools.data.schema import Task
from hftools.reporting import summary
from hftools.reporting.pages import render

CARD_FILE = "README.md"
LOCAL_SOURCE = 'source = "."  # the folder that holds this card'
DOWNLOAD_IMPORT = "from huggingface_hub import snapshot_download"


def write_card(folder: Path, metrics: dict, run: dict) -> None:
    def public(text: str) -> str:
        return _without_folders(text, [metrics["model"], metrics["data"]["name"], *run["arguments"].values()])

    task, point = Task(metrics["task"]), metrics.get("operating_point")
    model, data = public(metrics["model"]), public(metrics["data"]["name"])
    card = render(
        "card.md.jinja",
        metadata=_metadata(model, data, metrics, run).to_yaml(),
        model=model,
        data=data,
        credit=public(metrics["data"]["credit"] or ""),
        warnings=[public(warning) for warning in metrics["warnings"]],
        metrics=metrics,
        run=run,
        summary=summary,
        source=LOCAL_SOURCE,
        point=point,
        thresholds=_thresholds(task, metrics["labels"], point),
    )
    (Path(folder) / CARD_FILE).write_text(re.sub(r"\n{3,}", "\n\n", card), encoding="utf-8")


def write_export_card(folder: Path, original: str, agreement: str, fp32: bool) -> None:
    """It takes over the warnings, credit and limits in the original's card, but not its scores."""
    theirs = Path(original, CARD_FILE)
    card = theirs.read_text(encoding="utf-8", errors="replace") if theirs.exists() else ""
    headings = {"opening": "# [^\n]*", "training": "## Data and training", "limits": "## Limits"}
    parts = {
        name: found[0].strip() if (found := _section(title).search(card)) else "" for name, title in headings.items()
    }
    hub_id = None if Path(original).exists() else original
    card = render("export_card.md.jinja", source=LOCAL_SOURCE, hub_id=hub_id, agreement=agreement, fp32=fp32, **parts)
    (folder / CARD_FILE).write_text(card.rstrip() + "\n", encoding="utf-8")


def _section(heading: str) -> re.Pattern[str]:
    """From a line that matches `heading` to the next section."""
    return re.compile(rf"^{heading}\n.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def _without_folders(text: str, values: list) -> str:
    """Shorten each local path among the run's settings to its last part."""
    parts = {part.strip() for value in values if isinstance(value, str) for part in (value, *value.split(","))}
    for part in sorted(parts, key=len, reverse=True):
        if os.sep in part.rstrip(os.sep) and (part.startswith((os.sep, "~", ".")) or os.access(part, os.F_OK)):
            text = text.replace(part, Path(part).name)
    return text


def _thresholds(task: Task, labels: list[str], point: dict | None) -> dict[str, float]:
    usual = dict.fromkeys(labels, 0.5) if task is Task.MULTI_LABEL else {}
    return usual | (point["thresholds"] if point else {})


def _metadata(model: str, data: str, metrics: dict, run: dict) -> ModelCardData:
    pipeline = "token-classification" if metrics["task"] == Task.TAGGING else "text-classification"
    data_id = re.sub(r"[^\w./-]+", "-", data, flags=re.ASCII).strip("-./") or "unknown"
    results = [
        EvalResult(pipeline, data_id, data, key, round(score, 4), dataset_split="test", metric_name=name)
        for key, name in summary.SCORE_NAMES.items()
        if (score := metrics["test"].get(key)) is not None
    ]
    return ModelCardData(
        model_name=f"{model} on {data}",
        base_model=run["base_model"],
        library_name="sklearn" if run["kind"] == "sklearn" else "transformers",
        pipeline_tag=pipeline,
        tags=["hate-speech", "hftools"],
        eval_results=results,
    )


def point_card_at(card_text: str, repo_id: str) -> str:
    """Make the usage snippet load the model from the Hub."""
    # Exports and scikit-learn models open only from a folder.
    card_text = card_text.replace("python\nimport hftools\n\n", f"python\nimport hftools\n{DOWNLOAD_IMPORT}\n\n", 1)
    source = f'snapshot_download("{repo_id}")' if DOWNLOAD_IMPORT in card_text else f'"{repo_id}"'
    return re.sub(r"^source = .*$", lambda _: f"source = {source}", card_text, count=1, flags=re.MULTILINE)


def set_card_section(folder: Path, title: str, markdown: str) -> None:
    """Replace the card's section of that title, or add it at the end."""
    path = Path(folder) / CARD_FILE
    card = path.read_text(encoding="utf-8") if path.exists() else ""
    section = f"## {title}\n\n{markdown.strip()}\n\n"
    card, replaced = _section(f"## {re.escape(title)}").subn(lambda _: section, card, count=1)
    path.write_text((card if replaced else f"{card.rstrip()}\n\n{section}").strip() + "\n", encoding="utf-8")
