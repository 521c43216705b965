"""A run's `report.html`: one file that needs nothing else to open."""

from pathlib import Path

import numpy as np
from markupsafe import Markup
from sklearn.metrics import precision_recall_curve

from hftools.data.schema import Task
from hftools.evaluation.reliability import confidence_and_outcome
from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import label_columns
from hftools.reporting import excerpts, plots, summary
from hftools.reporting.cautions import cautions
from hftools.reporting.pages import render
from hftools.reporting.thresholds import threshold_tables


def write_report(folder: Path, metrics: dict, scored_test: Scored) -> None:
    point = metrics.get("operating_point")
    page = render(
        "report.html.jinja",
        metrics=metrics,
        task=scored_test.task,
        summary=summary,
        point=point,
        cautions=cautions(metrics["test"], metrics["validation"]),
        thresholds=threshold_tables(scored_test, point["thresholds"] if point else {}),
        facts=summary.training_facts(metrics),
        training_plots=_training_plots(metrics["train"].get("history", []), scored_test.task),
        probability_plots=_probability_plots(scored_test),
        clouds=excerpts.word_clouds(scored_test),
        quotes=(excerpts.highlighted_spans if scored_test.task.per_token else excerpts.confident_mistakes)(scored_test),
    )
    (Path(folder) / "report.html").write_text(page, encoding="utf-8", errors="replace")


def _training_plots(history: list[dict], task: Task) -> list[Markup]:
    images = []
    for key in ("loss", "accuracy", task.headline):
        curves: plots.Curves = {}
        for split, logged in (("training", key), ("validation", f"eval_{key}")):
            if entries := [entry for entry in history if entry.get(logged) is not None]:
                curves[split] = [entry["epoch"] for entry in entries], [float(entry[logged]) for entry in entries]
        if curves:
            images.append(plots.training_plot(summary.SCORE_NAMES.get(key, "Loss"), curves))
    return images


def _probability_plots(scored: Scored) -> list[Markup]:
    if scored.probabilities is None or not np.isfinite(scored.probabilities).all():
        return []
    curves: plots.Curves = {}
    for label, (present, scores) in zip(scored.labels, label_columns(scored.probabilities, scored.gold), strict=True):
        if present.any():
            precision, recall, _ = precision_recall_curve(present, scores, drop_intermediate=True)
            curves[label] = recall, precision
    return [
        plots.precision_recall_plot(curves),
        plots.reliability_plot(*confidence_and_outcome(scored.probabilities, scored.gold)),
    ]
