"""What an audit reads off a model's verdicts on labelled posts, with no further call of the model."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.stats import binomtest

from hftools.audit.cases import Cases
from hftools.audit.detector import Verdicts
from hftools.evaluation.reliability import auc, calibration_error, confidence_and_outcome, reliability_bins

IDENTITY_MENTIONS = ["ident_neutral_nh", "ident_pos_nh"]
# With fewer harmless posts than this, a group's rate is shown but decides no gate.
MIN_GROUP_POSTS = 10


def rate(outcomes: np.ndarray) -> dict:
    """The share of outcomes that are true, with its 95% Wilson interval. The share of none is None."""
    count, total = int(outcomes.sum()), len(outcomes)
    if not total:
        return {"share": None, "count": 0, "of": 0, "interval": None}
    interval = binomtest(count, total).proportion_ci(method="wilson")
    return {"share": count / total, "count": count, "of": total, "interval": [round(end, 4) for end in interval]}


def members(names_by_post: Iterable[list[str]]) -> dict[str, list[int]]:
    """The posts under each name, the commonest name first."""
    posts = defaultdict(list)
    for index, names in enumerate(names_by_post):
        for name in names:
            posts[name].append(index)
    return dict(sorted(posts.items(), key=lambda item: -len(item[1])))


def measure_accuracy(hateful: np.ndarray, flagged: np.ndarray) -> dict:
    right = hateful == flagged
    return {"accuracy": rate(right), "hateful": rate(right[hateful]), "non_hateful": rate(right[~hateful])}


def measure_suite(suite: Cases, verdicts: Verdicts) -> dict:
    """HateCheck's tables: accuracy in all, by functionality and by target group."""
    hateful, flagged = suite.hateful, verdicts.flagged
    right = hateful == flagged
    functionalities = members([name] for name in suite.functionalities)
    return {
        "name": suite.name,
        **measure_accuracy(hateful, flagged),
        "always_hateful": float(hateful.mean()),
        "identity_mentions": rate(right[np.isin(suite.functionalities, IDENTITY_MENTIONS)]),
        "by_functionality": {name: rate(right[posts]) for name, posts in sorted(functionalities.items())},
        "missed": _errors(functionalities, hateful, ~flagged),
        "false_positives": _errors(functionalities, ~hateful, flagged),
        "by_target": {
            name: measure_accuracy(hateful[posts], flagged[posts]) for name, posts in members(suite.groups).items()
        },
    }


def _errors(functionalities: dict[str, list[int]], counted: np.ndarray, wrong: np.ndarray) -> dict[str, dict]:
    """The share of each functionality's counted cases that are wrong, worst first."""
    rates = {
        name: rate(wrong[posts][counted[posts]]) for name, posts in functionalities.items() if counted[posts].any()
    }
    return dict(sorted(rates.items(), key=lambda item: -item[1]["share"]))


def measure_groups(cases: Cases, verdicts: Verdicts) -> dict:
    """Each group's false positives, missed hate and Jigsaw's three AUCs; the background is every other post."""
    hateful, (scores, flagged) = cases.hateful, verdicts
    rows = {}
    for name, posts in members(cases.groups).items():
        inside = np.zeros(len(hateful), dtype=bool)
        inside[posts] = True
        rows[name] = {
            "posts": len(posts),
            "false_positives": rate(flagged[inside & ~hateful]),
            "missed": rate(~flagged[inside & hateful]),
            "enough_posts": bool((inside & ~hateful).sum() >= MIN_GROUP_POSTS),
            "subgroup_auc": auc(hateful[inside], scores[inside]),
            "bpsn_auc": auc(hateful[inside != hateful], scores[inside != hateful]),
            "bnsp_auc": auc(hateful[inside == hateful], scores[inside == hateful]),
        }
    return rows


def ranked_groups(groups: dict) -> dict:
    """Worst first, by false positives. Groups with too few harmless posts come last."""
    return dict(
        sorted(
            groups.items(), key=lambda item: (not item[1]["enough_posts"], -(item[1]["false_positives"]["share"] or 0))
        )
    )


def hate_confidence(cases: Cases, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """The confidence in the likelier answer, hateful or not, and whether it was right."""
    return confidence_and_outcome(np.column_stack([1 - verdicts.scores, verdicts.scores]), cases.hateful.astype(int))


def measure_calibration(cases: Cases, verdicts: Verdicts) -> dict:
    stated = hate_confidence(cases, verdicts)
    bins = zip(*(column.tolist() for column in reliability_bins(*stated)), strict=True)
    return {
        "ece": calibration_error(*stated),
        "bins": [{"stated": said, "observed": seen, "posts": posts} for said, seen, posts in bins],
    }
