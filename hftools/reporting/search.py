"""A search's trials, as a sentence and as a page. They are the rows of search.json; the first has the defaults."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hftools.reporting.pages import render
from hftools.reporting.plots import COLOURS, chart
from hftools.reporting.summary import SCORE_NAMES, number

Trials = list[dict[str, Any]]
STATE_COLOURS = {"complete": COLOURS[0], "pruned": COLOURS[1]}


def shown(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def describe_settings(settings: dict[str, Any]) -> str:
    return " ".join(f"--{flag} {shown(value)}" for flag, value in settings.items())


def search_verdict(score: str, trials: Trials) -> str:
    scores = {place: trial["score"] for place, trial in enumerate(trials, 1) if trial["state"] == "complete"}
    best = max(scores, key=scores.__getitem__)
    if best == 1:
        return f"Of {len(trials)} trials, none gained over the first, the defaults: validation {score} {scores[1]:.3f}."
    return (
        f"Of {len(trials)} trials, trial {best} is best: validation {score} {scores[best]:.3f}, a gain of "
        f"{scores[best] - scores[1]:.3f} over the defaults' {scores[1]:.3f}. "
        "These posts chose it, so expect less on new ones."
    )


@chart
def trials_plot(axes: Axes, title: str, trials: Trials, flag: str | None = None) -> None:
    """Each trial's score against one setting, or against its number. The dashed line is the defaults' score."""
    values = [trial["settings"][flag] for trial in trials] if flag else list(range(1, len(trials) + 1))
    for state, colour in STATE_COLOURS.items():
        points = [(x, trial["score"]) for x, trial in zip(values, trials, strict=True) if trial["state"] == state]
        if points:
            axes.scatter(*zip(*points, strict=True), color=colour, label=state, zorder=3)
    axes.axhline(trials[0]["score"], color=COLOURS[5], linestyle="--", linewidth=1, label="defaults")
    axes.set(title=title, xlabel=flag or "Trial")
    if flag == "learning_rate":
        axes.set_xscale("log")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.set_xticks([min(values), max(values)], [shown(min(values)), shown(max(values))])
    elif not flag:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()


def search_page(model: str, data: str, score: str, trials: Trials) -> str:
    flags, name = list(trials[0]["settings"]), SCORE_NAMES[score]
    rows = [
        [str(place), trial["state"], number(trial["score"]), *(shown(trial["settings"][flag]) for flag in flags)]
        for place, trial in enumerate(trials, 1)
    ]
    return render(
        "search.html.jinja",
        model=model,
        data=data,
        verdict=search_verdict(score, trials),
        charts=[trials_plot(f"Validation: {name}", trials, flag) for flag in (None, *flags)],
        trials=[["Trial", "State", name, *flags], *rows],
    )
