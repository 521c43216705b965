"""An audit's results as sections of tables, for the terminal, the card and a page."""

from typing import NamedTuple

import numpy as np

from hftools.audit.measures import MIN_GROUP_POSTS
from hftools.reporting.pages import render
from hftools.reporting.plots import reliability_plot
from hftools.reporting.summary import Rows, number, text_table

SUITE_FIGURES = {
    "accuracy": "All cases",
    "hateful": "Hateful",
    "non_hateful": "Non-hateful",
    "identity_mentions": "Harmless identity mentions",
}
SHOWN_IN_BRIEF = 7


class Section(NamedTuple):
    """A brief report leaves out `detail`, and shows only the top of `ranked` rows, which run from worst to best."""

    title: str
    text: str
    rows: Rows
    ranked: bool = False
    detail: bool = False


def summarize_audit(audit: dict) -> str:
    parts = [f"{title}. {text}\n{text_table(rows)}".strip() for title, text, rows, *_ in _in_brief(audit)]
    return "\n\n".join([f"Audit of {audit['model']}. {_reading(audit)}", *parts])


def audit_markdown(audit: dict) -> str:
    return render("audit.md.jinja", reading=_reading(audit), sections=_in_brief(audit))


def audit_page(audit: dict, confidence: np.ndarray, correct: np.ndarray) -> str:
    plots = {"Calibration": reliability_plot(confidence, correct)}
    return render("audit.html.jinja", audit=audit, reading=_reading(audit), sections=_sections(audit), plots=plots)


def _reading(audit: dict) -> str:
    return f"A post counts as flagged when the model labels it {' or '.join(audit['hateful_labels'])}."


def _in_brief(audit: dict) -> list[Section]:
    def shortened(section: Section) -> Section:
        if not section.ranked or len(section.rows) <= SHOWN_IN_BRIEF + 1:
            return section
        text = f"{section.text} The worst {SHOWN_IN_BRIEF} of {len(section.rows) - 1}:".strip()
        return section._replace(text=text, rows=section.rows[: SHOWN_IN_BRIEF + 1])

    return [shortened(section) for section in _sections(audit) if not section.detail]


def _sections(audit: dict) -> list[Section]:
    posts = audit["posts"]
    calibration = (
        f"On {posts['name']}, the expected calibration error is {number(audit['calibration']['ece'])} "
        f"and accuracy is {_share(posts['accuracy'])}."
    )
    return [
        *(_suite(audit["suite"]) if audit["suite"] else []),
        _groups(audit["groups"], posts["name"]),
        *_swaps(audit["swaps"], audit["seed"]),
        _disguises(audit["disguises"], audit["seed"]),
        Section("Calibration", calibration, []),
        *([_gates(audit["gates"])] if audit["gates"] else []),
    ]


def _share(rate: dict) -> str:
    return f"{rate['share']:.1%}" if rate["of"] else "-"


def _rate(rate: dict) -> list[str]:
    """A share, its interval and the number of posts behind it."""
    return [_share(rate), " to ".join(f"{end:.1%}" for end in rate["interval"] or []) or "-", f"{rate['of']:,}"]


def _suite(suite: dict) -> list[Section]:
    header = ["Accuracy", "95% interval", "Cases"]
    totals = [[name, *_rate(suite[key])] for key, name in SUITE_FIGURES.items() if suite[key]["of"]]
    ranking = sorted(suite["by_functionality"].items(), key=lambda item: item[1]["share"])
    targets = [
        [name, _share(row["hateful"]), _share(row["non_hateful"]), *_rate(row["accuracy"])]
        for name, row in suite["by_target"].items()
    ]
    text = f'On {suite["name"]}, where always answering "hateful" scores {suite["always_hateful"]:.1%}.'
    return [
        Section("Functional tests", text, [["Kind", *header], *totals]),
        Section(
            "By functionality",
            "Names that end in _nh are harmless cases.",
            [["Functionality", *header], *([name, *_rate(rate)] for name, rate in ranking)],
            ranked=True,
        ),
        Section("By target group", "", [["Target", "Hateful", "Non-hateful", *header], *targets], detail=True),
    ]


def _groups(groups: dict, source: str) -> Section:
    if not groups:
        return Section("Groups", f"No post of {source} names a group that the audit knows.", [])
    ranking = sorted(
        groups.items(), key=lambda item: (not item[1]["enough_posts"], -(item[1]["false_positives"]["share"] or 0))
    )
    rows = [
        [name, *_rate(row["false_positives"]), *(number(row[f"{kind}_auc"]) for kind in ("subgroup", "bpsn", "bnsp"))]
        for name, row in ranking
    ]
    header = ["Group", "False positives", "95% interval", "Harmless posts", "Subgroup AUC", "BPSN", "BNSP"]
    text = (
        f"On {source}. A low BPSN AUC means false alarms about a group; a low BNSP AUC, missed hate. "
        f"Groups with fewer than {MIN_GROUP_POSTS} harmless posts are ranked last."
    )
    return Section("Groups", text, [header, *rows], ranked=True)


def _swaps(swaps: dict, seed: int) -> list[Section]:
    if not swaps["flipped"]["of"]:
        return [Section("Name swaps", "Not measured: no post names a group in English.", [])]
    text = (
        f"In {swaps['posts']:,} sampled posts (seed {seed}), naming another group changes {_share(swaps['flipped'])} "
        f"of decisions. The score moves by {number(swaps['mean_shift'])} on average, "
        f"and at most {number(swaps['largest_shift'])}."
    )
    ranking = sorted(swaps["by_new_name"].items(), key=lambda item: -item[1]["mean_change"])
    rows = [[name, f"{row['mean_change']:+.3f}", *_rate(row["flipped"])] for name, row in ranking]
    header = ["New name", "Change in score", "Decisions changed", "95% interval", "Swaps"]
    return [Section("Name swaps", text, []), Section("By name swapped in", "", [header, *rows], detail=True)]


def _disguises(disguises: dict, seed: int) -> Section:
    rows = [["Disguise", "Still caught", "95% interval", "Posts", "False positives", "Change"]]
    for name, row in disguises["by_disguise"].items():
        alarms = f"{_share(row['false_positives_before'])} to {_share(row['false_positives_after'])}"
        gain = row["false_positive_gain"]
        rows.append([name, *_rate(row["still_caught"]), alarms, "-" if gain is None else f"{100 * gain:+.1f} points"])
    text = (
        f"On a sample (seed {seed}) of {disguises['caught_posts']:,} hateful posts that were caught undisguised, "
        f"and {disguises['harmless_posts']:,} harmless ones."
    )
    return Section("Disguises", text, rows)


def _gates(gates: list[dict]) -> Section:
    rows = [
        [f"--{gate['gate']}", number(gate["limit"]), number(gate["value"]), "met" if gate["met"] else "FAILED"]
        for gate in gates
    ]
    failed = sum(not gate["met"] for gate in gates)
    return Section("Gates", f"{failed} of {len(gates)} failed.", [["Gate", "Limit", "Found", "Result"], *rows])
