"""Which of several models is best, and whether its lead is more than chance."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.bootstrap import SIGNIFICANCE, interval, p_value, paired_differences
from hftools.evaluation.saved_runs import SavedRun
from hftools.evaluation.scoring import Scored
from hftools.evaluation.subsets import select
from hftools.evaluation.tallies import Tallies, character_tallies, majority_baseline, total_scores

MAX_FLAGS_IN_NAME = 3


@dataclass(frozen=True)
class Contender:
    """One model with one set of flags, over all its seeds and folds."""

    name: str
    runs: list[SavedRun]

    def by_test_set(self) -> dict[str, list[SavedRun]]:
        fingerprints = sorted({run.test_fingerprint for run in self.runs})
        return {test: [run for run in self.runs if run.test_fingerprint == test] for test in fingerprints}

    def mean_and_spread(self, section: str, key: str) -> tuple[float, float] | None:
        """Of a figure in metrics.json: the mean, with each test set counted equally, and the standard deviation."""
        values = [[run.metrics[section].get(key) for run in runs] for runs in self.by_test_set().values()]
        pooled = [value for repeats in values for value in repeats]
        if None in pooled:
            return None
        spread = np.std(pooled, ddof=1) if len(pooled) > 1 else 0
        return float(np.mean([np.mean(repeats) for repeats in values])), float(spread)


@dataclass(frozen=True)
class Gap:
    """A contender's headline score minus the best one's."""

    interval: list[float]
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < SIGNIFICANCE


@dataclass(frozen=True)
class Ranking:
    """Contenders from best to worst, and the gap of each but the best, by name."""

    task: Task
    contenders: list[Contender]
    gaps: dict[str, Gap]
    notes: list[str]

    def baselines(self) -> list[dict]:
        """For each test set, the best constant answer and its scores."""
        tests = (runs[0].metrics["test"] for runs in self.contenders[0].by_test_set().values())
        return [test.get("majority_baseline") or test["baseline"] for test in tests]


def rank(runs: list[SavedRun]) -> Ranking:
    contenders, notes = _on_shared_posts(group_repeats(runs))
    _require_same_tests(contenders)
    task = runs[0].scored.task
    score = task.headline
    contenders.sort(key=lambda contender: contender.mean_and_spread("test", score) or (0, 0), reverse=True)
    best, *others = (
        [[_tallies(run) for run in repeats] for repeats in contender.by_test_set().values()] for contender in contenders
    )
    gaps = {}
    for contender, tallies in zip(contenders[1:], others, strict=True):
        differences = paired_differences(list(zip(tallies, best, strict=True)), score)
        gaps[contender.name] = Gap(interval(differences), p_value(differences))
    return Ranking(task, contenders, gaps, notes)


def group_repeats(runs: list[SavedRun]) -> list[Contender]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.model, json.dumps(run.settings, sort_keys=True)].append(run)
    return [Contender(_name(repeats[0], runs), repeats) for repeats in groups.values()]


def _name(run: SavedRun, runs: list[SavedRun]) -> str:
    """The model, and what tells this run from others of the same model."""
    siblings = [other.settings for other in runs if other.model == run.model]
    flags = sorted({flag for other in siblings for flag in other})
    differing = [flag for flag in flags if any(other.get(flag) != run.settings.get(flag) for other in siblings)]
    if len(differing) > MAX_FLAGS_IN_NAME:
        return f"{run.model} ({run.folder})"
    details = ", ".join(f"{flag}={run.settings.get(flag)}" for flag in differing)
    return f"{run.model} ({details})" if details else run.model


def _on_shared_posts(contenders: list[Contender]) -> tuple[list[Contender], list[str]]:
    """Contenders with one test set each, as before and after a file grew, are scored on the posts that all share."""
    runs = [run for contender in contenders for run in contender.runs]
    if (
        len({run.test_fingerprint for run in runs}) == 1
        or any(len(contender.by_test_set()) > 1 for contender in contenders)
        or len({(run.scored.task, frozenset(run.scored.labels)) for run in runs}) > 1
    ):
        return contenders, []
    posts = {run.folder: _labelled_posts(run.scored) for run in runs}
    shared = sorted(set.intersection(*map(set, posts.values())))
    if not shared:
        return contenders, []

    def narrowed(run: SavedRun) -> SavedRun:
        scored = select(run.scored, [posts[run.folder][post] for post in shared])
        scores = total_scores(scored.task.tallies(scored))
        test = scores | {"baseline": _baseline(scored), "posts_per_second": run.metrics["test"].get("posts_per_second")}
        return replace(run, scored=scored, test_fingerprint="shared", metrics=run.metrics | {"test": test})

    sizes = ", ".join(f"{len(contender.runs[0].scored.ids):,}" for contender in contenders)
    note = f"The test sets differ ({sizes} posts), so scores are on the {len(shared):,} that all have, labelled alike."
    return [replace(contender, runs=list(map(narrowed, contender.runs))) for contender in contenders], [note]


def _baseline(scored: Scored) -> dict:
    if scored.task.per_token:
        return {"answer": "no spans", **total_scores(character_tallies(scored.gold, [[] for _ in scored.gold]))}
    return majority_baseline(scored.task, scored.labels, scored.gold)


def _labelled_posts(scored: Scored) -> dict[tuple[str, str], int]:
    """Where each post is, by its digest and its gold answer."""
    answers = (scored.task.to_named(gold, scored.labels) for gold in scored.gold)
    spelled = (answer if isinstance(answer, str) else str(sorted(map(str, answer))) for answer in answers)
    return {post: index for index, post in enumerate(zip(scored.digests, spelled, strict=True))}


def _require_same_tests(contenders: list[Contender]) -> None:
    def tests(contender: Contender) -> str:
        data = contender.runs[0].metrics["data"]["name"]
        sets = ", ".join(
            f"{len(runs[0].scored.ids):,} posts ({sha[:8]})" for sha, runs in contender.by_test_set().items()
        )
        return f"{contender.name} ({contender.runs[0].folder}) was tested on {data}: {sets}"

    for other in contenders[1:]:
        if other.by_test_set().keys() != contenders[0].by_test_set().keys():
            raise UserError(
                f"Runs tested on different data cannot be compared. {tests(contenders[0])}; {tests(other)}. "
                "Train them with the same data flags and --split_seed."
            )


def _tallies(run: SavedRun) -> Tallies:
    scored = run.scored
    order = np.argsort(scored.digests, kind="stable")
    return {name: counts[order] for name, counts in scored.task.tallies(scored).items()}
