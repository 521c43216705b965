"""A run's model card. It may be published, so it holds no post and no local path."""

import json
import os
import re
from pathlib import Path

from huggingface_hub import EvalResult, ModelCardData

from hftools.data.labels import TARGET_PREFIX
from hftools.data.schema import Task
from hftools.files.atomic import atomic_file
from hftools.reporting import summary
from hftools.reporting.cautions import cautions
from hftools.reporting.pages import render

CARD_FILE = "README.md"
LOCAL_SOURCE = 'source = "."  # the folder that holds this card'
DOWNLOAD_IMPORT = "from huggingface_hub import snapshot_download"
AUDIT_END = "<!-- end of audit -->"
# Older cards have no end mark, so the section is known by its lines: findings under a bold title, and tables.
OUR_AUDIT = re.compile(
    rf"^## Audit\s+Measured by `hftools audit`.*\n(\r?\n|\*\*[^*]+\.\*\* .*\n|\|.*\n)*({AUDIT_END}\s*)?", re.MULTILINE
)


def write_card(folder: Path, metrics: dict, run: dict) -> None:
    def public(text: str) -> str:
        return without_folders(text, [metrics["model"], metrics["data"]["name"], *run["arguments"].values()])

    task, point = Task.named(metrics["task"]), metrics.get("operating_point")
    model, data = public(metrics["model"]), public(metrics["data"]["name"])
    card = render(
        "card.md.jinja",
        metadata=_metadata(model, data, metrics, run).to_yaml(),
        model=model,
        data=data,
        credit=public(summary.credit(metrics["data"])),
        mix=[list(map(public, row)) for row in summary.mix_rows(metrics["data"])],
        cautions=[public(caution) for caution in cautions(metrics["test"], metrics["validation"])],
        warnings=[public(warning) for warning in metrics["warnings"]],
        metrics=metrics,
        task=task,
        has_targets=any(label.startswith(TARGET_PREFIX) for label in metrics["labels"]),
        run=run,
        summary=summary,
        source=LOCAL_SOURCE,
        point=point,
        thresholds=_thresholds(task, metrics["labels"], point),
    )
    (Path(folder) / CARD_FILE).write_text(re.sub(r"\n{3,}", "\n\n", card), encoding="utf-8")


def write_export_card(folder: Path, original: str, agreement: str, fp32: bool, thresholds: dict[str, float]) -> None:
    """It takes over the original's warnings, credit, limits and operating point, but not its scores."""
    hub_id = None if Path(original).exists() else original
    card = render(
        "export_card.md.jinja",
        source=LOCAL_SOURCE,
        hub_id=hub_id,
        agreement=agreement,
        fp32=fp32,
        thresholds=thresholds,
        verdict=_original_verdict(Path(original), thresholds),
        **lasting_sections(original),
    )
    (folder / CARD_FILE).write_text(card.rstrip() + "\n", encoding="utf-8")


def lasting_sections(original: str) -> dict[str, str]:
    """The parts of a model's card that hold for a copy of it too."""
    theirs = Path(original, CARD_FILE)
    card = theirs.read_text(encoding="utf-8", errors="replace") if theirs.exists() else ""
    headings = {"opening": "# [^\n]*", "training": "## (The original's d|D)ata and training", "limits": "## Limits"}
    return {
        name: found[0].strip() if (found := _section(title).search(card)) else "" for name, title in headings.items()
    }


def _original_verdict(run: Path, thresholds: dict[str, float]) -> str | None:
    """What the thresholds were fitted for, if the original is a run and they are still the ones that it fitted."""
    try:
        point = json.loads((run / "metrics.json").read_bytes())["operating_point"]
        return summary.operating_point_verdict(point) if point["thresholds"] == thresholds else None
    except OSError, ValueError, KeyError, TypeError:
        return None


def _section(heading: str) -> re.Pattern[str]:
    """From a line that matches `heading` to the next section."""
    return re.compile(rf"^{heading}\n.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def is_local_path(name: str) -> bool:
    return name.startswith((os.sep, "~", ".")) or os.access(name, os.F_OK)


def without_folders(text: str, values: list) -> str:
    """Shorten each local path among the run's settings to its last part."""
    values = [one for value in values for one in (value if isinstance(value, list) else [value])]
    parts = {part.strip() for value in values if isinstance(value, str) for part in (value, *value.split(","))}
    for part in sorted(parts, key=len, reverse=True):
        if os.sep in part.rstrip(os.sep) and is_local_path(part):
            text = text.replace(part, Path(part).name)
    return text


def _thresholds(task: Task, labels: list[str], point: dict | None) -> dict[str, float]:
    usual = {} if task.exclusive else dict.fromkeys(labels, 0.5)
    return usual | (point["thresholds"] if point else {})


def _dataset_id(name: str) -> str:
    """The Hub rejects a card unless its data set's type has the form of a repository's name."""
    if re.fullmatch(r"([\w-]+/)?[\w.-]+", name, flags=re.ASCII):
        return name
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-.") or "unknown"


def with_valid_metadata(card_text: str) -> str:
    """Older cards give a mix of data sets a type that the Hub rejects."""
    dataset_type = r"(?m)^(    dataset:\n(?:      .*\n)*?      type: )([\w.-]*/[\w./-]*)$"
    return re.sub(dataset_type, lambda found: found[1] + _dataset_id(found[2]), card_text)


def _metadata(model: str, data: str, metrics: dict, run: dict) -> ModelCardData:
    pipeline = Task.named(metrics["task"]).pipeline
    data_id = _dataset_id(data)
    split = "validation" if metrics.get("test_is_validation") else "test"
    results = [
        EvalResult(pipeline, data_id, data, key, round(score, 4), dataset_split=split, metric_name=name)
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


def point_card_at(card_text: str, repo_id: str, revision: str | None = None, subfolder: str = "") -> str:
    """Make the usage snippet load the model from the Hub."""
    if revision or subfolder:  # A repository's name alone means the top of its main branch.
        imports = "import hftools|from transformers import pipeline"
        card_text = re.sub(rf"(python\n(?:{imports})\n)\n", rf"\1{DOWNLOAD_IMPORT}\n\n", card_text, count=1)
    branch = f', revision="{revision}"' if revision else ""
    source = f'snapshot_download("{repo_id}"{branch})' if DOWNLOAD_IMPORT in card_text else f'"{repo_id}"'
    source += f' + "/{subfolder}"' if subfolder else ""
    return re.sub(r"^source = .*$", lambda _: f"source = {source}", card_text, count=1, flags=re.MULTILINE)


def set_audit_section(folder: Path, markdown: str) -> None:
    """Replace the audit that we wrote in the card, or add one at the end. The rest may be the user's, and stays."""
    path = Path(folder) / CARD_FILE
    card = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    section = f"## Audit\n\n{markdown.strip()}\n\n{AUDIT_END}\n\n"
    card, replaced = OUR_AUDIT.subn(lambda _: section, card, count=1)
    card = card if replaced else f"{card.rstrip()}\n\n{section}"
    with atomic_file(path) as file:
        file.write(f"{card.strip()}\n".encode(errors="surrogateescape"))
