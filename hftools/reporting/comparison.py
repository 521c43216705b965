"""A ranking, as a terminal table and as a page of charts."""

from statistics import fmean

from markupsafe import Markup

from hftools.evaluation.ranking import Contender, Ranking
from hftools.reporting.pages import render
from hftools.reporting.summary import SCORE_NAMES, Rows, number, text_table

# Title: where metrics.json has it, and how it is written.
COSTS = {
    "Parameters": ("train", "parameters", "{:,.0f}"),
    "Training time": ("train", "seconds", "{:,.1f} s"),
    "Posts scored/s": ("test", "posts_per_second", "{:,.0f}"),
}


def summarize_ranking(ranking: Ranking) -> str:
    tables = [text_table(rows) for rows in (_score_rows(ranking), _gap_rows(ranking)) if rows]
    return "\n\n".join([*tables, "\n".join(_verdicts(ranking)), "\n".join(_notes(ranking))]).rstrip()


def ranking_page(ranking: Ranking) -> str:
    return render(
        "comparison.html.jinja",
        data=ranking.contenders[0].runs[0].metrics["data"]["name"],
        verdicts=_verdicts(ranking),
        scores=_score_rows(ranking),
        gaps=_gap_rows(ranking),
        notes=_notes(ranking),
        charts=_charts(ranking),
    )


def _score_rows(ranking: Ranking) -> Rows:
    keys = ranking.task.score_names
    rows = [["Model", "Runs", *(SCORE_NAMES[key] for key in keys), *COSTS]]
    for contender in ranking.contenders:
        costs = [(contender.mean_and_spread(section, key), form) for section, key, form in COSTS.values()]
        cells = [form.format(cost[0]) if cost and cost[0] else "-" for cost, form in costs]
        rows.append([contender.name, str(len(contender.runs)), *(_score(contender, key) for key in keys), *cells])
    name, baseline = _baseline(ranking)
    return [*rows, [name, "-", *(number(baseline.get(key)) for key in keys), *["-"] * len(COSTS)]]


def _baseline(ranking: Ranking) -> tuple[str, dict[str, float]]:
    """The constant answer's name, and its mean scores over the test sets."""
    baselines = ranking.baselines()
    answers = {baseline["answer"] for baseline in baselines}
    name = f'Always "{answers.pop()}"' if len(answers) == 1 else "Always the commonest answer"
    keys = [key for key in ranking.task.score_names if key in baselines[0]]
    return name, {key: fmean(baseline[key] for baseline in baselines) for key in keys}


def _verdicts(ranking: Ranking) -> list[str]:
    best, score = ranking.contenders[0].name, ranking.task.headline
    means = {name: mean for name, (mean, _) in _figures(ranking, "test", score).items()}
    constant, baseline = _baseline(ranking)
    lead = "scores highest, with" if ranking.gaps else "scores"
    groups = {
        "Not clearly behind it": [name for name, gap in ranking.gaps.items() if not gap.is_clear],
        "Clearly worse": [name for name, gap in ranking.gaps.items() if gap.is_clear],
        "No better than that constant answer": [name for name, mean in means.items() if mean <= baseline[score]],
    }
    return [
        f"{best} {lead} {SCORE_NAMES[score]} {number(means[best])}. {constant} scores {number(baseline[score])}.",
        *(f"{verdict}: {'; '.join(names)}." for verdict, names in groups.items() if names),
    ]


def _score(contender: Contender, key: str) -> str:
    mean, spread = contender.mean_and_spread("test", key) or (None, None)
    return f"{number(mean)} ± {number(spread)}" if mean is not None and len(contender.runs) > 1 else number(mean)


def _gap_rows(ranking: Ranking) -> Rows:
    best, score = ranking.contenders[0].name, ranking.task.headline
    means = _figures(ranking, "test", score)
    rows = [
        [
            name,
            f"{means[name][0] - means[best][0]:+.3f}",
            "{:+.3f} to {:+.3f}".format(*gap.interval),
            number(gap.p_value),
            "worse" if gap.is_clear else "no clear difference",
        ]
        for name, gap in ranking.gaps.items()
    ]
    return [[f"Against {best}", SCORE_NAMES[score], "95% interval", "p", "Verdict"], *rows] if rows else []


def _notes(ranking: Ranking) -> list[str]:
    counts = [len(contender.runs) for contender in ranking.contenders]
    test_sets = len(ranking.contenders[0].by_test_set())
    notes = list(ranking.notes)
    if max(counts) > 1:
        notes.append(f"± is the standard deviation over runs, on {test_sets} test set{'s' * (test_sets > 1)}.")
    if ranking.gaps:
        notes.append("Gaps come from a paired bootstrap over test posts and seeds; p is for each pair on its own.")
    if ranking.gaps and min(counts) == test_sets:
        notes.append("Where a model has one seed, the interval leaves out the luck of that seed.")
    if any(run.metrics.get("test_is_validation") for contender in ranking.contenders for run in contender.runs):
        notes.append("Some scores are on the validation posts that chose a run's checkpoint, so they run high.")
    if any(run.metrics["data"]["is_sample"] for contender in ranking.contenders for run in contender.runs):
        notes.append("These runs used the bundled sample, so their scores say nothing about real posts.")
    return notes


def _figures(ranking: Ranking, section: str, key: str) -> dict[str, tuple[float, float]]:
    return {each.name: found for each in ranking.contenders if (found := each.mean_and_spread(section, key))}


def _charts(ranking: Ranking) -> list[Markup]:
    from hftools.reporting import plots  # Slow to import, and a table alone does not need it.

    def numbered(section: str, key: str) -> dict[str, tuple[float, float]]:
        figures = _figures(ranking, section, key)
        names = enumerate((contender.name for contender in ranking.contenders), start=1)
        return {f"{place}. {name}": figures[name] for place, name in names if name in figures}

    score = ranking.task.headline
    scores, speeds = numbered("test", score), numbered("test", "posts_per_second")
    constant, baseline = _baseline(ranking)
    charts = [plots.bar_plot(SCORE_NAMES[score], scores | {constant: (baseline[score], 0)})]
    for title, (section, key, form) in COSTS.items():
        if bars := {name: figure for name, figure in numbered(section, key).items() if figure[0]}:
            charts.append(plots.bar_plot(title, bars, form))
    if speeds.keys() == scores.keys():
        points = [(speeds[name][0], mean) for name, (mean, _) in scores.items()]
        charts.append(plots.trade_off_plot(SCORE_NAMES[score], points))
    return charts
