"""An audit's results as sections of tables, for the terminal, the card and a page."""

import textwrap
from typing import NamedTuple

import numpy as np

from hftools.audit.measures import MIN_GROUP_POSTS, ranked_groups
from hftools.audit.names import DISGUISE_NAMES, FUNCTIONALITY_NAMES
from hftools.reporting.pages import render
from hftools.reporting.plots import reliability_plot
from hftools.reporting.summary import number, text_table
from hftools.reporting.tables import Rows

SUITE_FIGURES = {
    "accuracy": "All cases",
    "hateful": "Hateful",
    "non_hateful": "Non-hateful",
    "identity_mentions": "Harmless identity mentions",
}
SHOWN_IN_BRIEF = 7
FINDINGS_TITLE = "What is wrong, worst first"
TERMINAL_WIDTH = 100


class Section(NamedTuple):
    """A brief report leaves out `detail`, and shows only the top of `ranked` rows, which run from worst to best.

    The page has every row, and folds all but the `leading` sections away.
    """

    title: str
    text: str
    rows: Rows
    ranked: bool = False
    detail: bool = False
    leading: bool = False


def summarize_audit(audit: dict) -> str:
    points = [f"{place}. {sentence}" for place, sentence in enumerate(audit["findings"], start=1)]
    opening = [
        f"Audit of {audit['model']}. {FINDINGS_TITLE}:",
        *(textwrap.fill(point, TERMINAL_WIDTH, subsequent_indent="   ") for point in points),
    ]
    parts = [
        f"{textwrap.fill(f'{title}. {text}', TERMINAL_WIDTH)}\n{text_table(rows)}".strip()
        for title, text, rows, *_ in _in_brief(audit)
    ]
    return "\n\n".join(["\n".join(opening), _reading(audit), *parts])


def audit_markdown(audit: dict) -> str:
    opening = Section(FINDINGS_TITLE, " ".join(audit["findings"]), [])
    return render("audit.md.jinja", reading=_reading(audit), sections=[opening, *_in_brief(audit)])


def audit_page(audit: dict, confidence: np.ndarray, correct: np.ndarray) -> str:
    return render(
        "audit.html.jinja",
        audit=audit,
        findings_title=FINDINGS_TITLE,
        reading=_reading(audit),
        sections=_sections(audit),
        plots={"Calibration": reliability_plot(confidence, correct)},
    )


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
        *_groups(audit["groups"], posts["name"]),
        *([_suite_targets(audit["suite"])] if audit["suite"] and not posts["is_suite"] else []),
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
    def kinds(title: str, column: str, rates: dict[str, dict]) -> list[Section]:
        rows = [[_capital(FUNCTIONALITY_NAMES.get(code)) or code, *_rate(rate)] for code, rate in rates.items()]
        header = ["Kind of case", column, "95% interval", "Cases"]
        return [Section(title, "By kind of test case.", [header, *rows], ranked=True)] if rows else []

    totals = [[name, *_rate(suite[key])] for key, name in SUITE_FIGURES.items() if suite[key]["of"]]
    text = f'On {suite["name"]}, where always answering "hateful" scores {suite["always_hateful"]:.1%}.'
    return [
        Section("Functional tests", text, [["Kind", "Accuracy", "95% interval", "Cases"], *totals], leading=True),
        *kinds("Missed hate", "Missed", suite["missed"]),
        *kinds("False positives", "Flagged", suite["false_positives"]),
    ]


def _capital(name: str | None) -> str:
    return name[0].upper() + name[1:] if name else ""


def _suite_targets(suite: dict) -> Section:
    rows = [
        [name, _share(row["hateful"]), _share(row["non_hateful"]), *_rate(row["accuracy"])]
        for name, row in sorted(suite["by_target"].items(), key=lambda item: item[0].casefold())
    ]
    header = ["Target", "Hateful", "Non-hateful", "Accuracy", "95% interval", "Cases"]
    return Section("Functional tests by target", "Accuracy, in alphabetical order.", [header, *rows], detail=True)


def _groups(groups: dict, source: str) -> list[Section]:
    if not groups:
        return [Section("Groups", f"No post of {source} names a group that the audit knows.", [])]
    ranking = ranked_groups(groups).items()
    errors = [[name, *_rate(row["false_positives"]), _share(row["missed"])] for name, row in ranking]
    aucs = [[name, *(number(row[f"{kind}_auc"]) for kind in ("subgroup", "bpsn", "bnsp"))] for name, row in ranking]
    errors_text = (
        f"On {source}. The worst group is the one whose harmless posts are flagged most often. "
        f"Groups with fewer than {MIN_GROUP_POSTS} harmless posts are ranked last."
    )
    aucs_text = (
        "How often a hateful post outscores a harmless one, whatever the threshold. "
        "Subgroup: both are about the group. "
        "BPSN (background positive, subgroup negative): only the harmless one is, so low means false alarms. "
        "BNSP (background negative, subgroup positive): only the hateful one is, so low means missed hate."
    )
    errors_header = ["Group", "False positives", "95% interval", "Harmless posts", "Missed hate"]
    return [
        Section("Groups", errors_text, [errors_header, *errors], ranked=True, leading=True),
        Section("AUC by group", aucs_text, [["Group", "Subgroup", "BPSN", "BNSP"], *aucs], detail=True),
    ]


def _swaps(swaps: dict, seed: int) -> list[Section]:
    if not swaps["flipped"]["of"]:
        return [Section("Name swaps", "Not measured: no post names a group in English.", [])]
    text = (
        f"In {swaps['posts']:,} sampled posts (seed {seed}), naming another group changes {_share(swaps['flipped'])} "
        f"of decisions. The score moves by {number(swaps['mean_shift'])} on average, "
        f"and at most {number(swaps['largest_shift'])}."
    )
    ranking = sorted(swaps["by_new_name"].items(), key=lambda item: item[0].casefold())
    rows = [[name, f"{row['mean_change']:+.3f}", *_rate(row["flipped"])] for name, row in ranking]
    header = ["New name", "Change in score", "Decisions changed", "95% interval", "Swaps"]
    by_name = Section("By name swapped in", "In alphabetical order.", [header, *rows], detail=True)
    return [Section("Name swaps", text, []), by_name]


def _disguises(disguises: dict, seed: int) -> Section:
    rows = [["Disguise", "Still caught", "95% interval", "Posts", "False positives", "Change"]]
    for code, row in sorted(disguises["by_disguise"].items(), key=lambda item: _weakest_first(item[1])):
        name = _capital(DISGUISE_NAMES[code])
        alarms = f"{_share(row['false_positives_before'])} to {_share(row['false_positives_after'])}"
        gain = row["false_positive_gain"]
        rows.append([name, *_rate(row["still_caught"]), alarms, "-" if gain is None else f"{100 * gain:+.1f} points"])
    text = (
        f"On a sample (seed {seed}) of {disguises['caught_posts']:,} hateful posts that were caught undisguised, "
        f"and {disguises['harmless_posts']:,} harmless ones."
    )
    return Section("Disguises", text, rows)


def _weakest_first(disguise: dict) -> tuple[bool, float]:
    return not disguise["still_caught"]["of"], disguise["still_caught"]["share"] or 0


def _gates(gates: list[dict]) -> Section:
    rows = [
        [f"--{gate['gate']}", number(gate["limit"]), number(gate["value"]), "met" if gate["met"] else "FAILED"]
        for gate in gates
    ]
    failed = sum(not gate["met"] for gate in gates)
    header = ["Gate", "Limit", "Found", "Result"]
    return Section("Gates", f"{failed} of {len(gates)} failed.", [header, *rows], leading=True)
