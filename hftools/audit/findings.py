"""What is wrong with a model, in a few sentences, worst first."""

from collections.abc import Iterator
from typing import NamedTuple

from hftools.audit.measures import MIN_GROUP_POSTS, ranked_groups
from hftools.audit.names import DISGUISE_NAMES, functionality_name

# A check finds a fault when this share of its posts go wrong, and it has enough of them to tell.
FAULT_SHARE = 0.1
MIN_POSTS = MIN_GROUP_POSTS
MAX_FINDINGS = 6
KINDS_NAMED = 2


class Finding(NamedTuple):
    """`share` of the check's `posts` went wrong."""

    share: float
    posts: int
    sentence: str


def findings(audit: dict) -> list[str]:
    checks = (_against_constant, _mistakes, _worst_group, _disguises, _swaps, _calibration)
    measured = [found for check in checks for found in check(audit) if found.posts >= MIN_POSTS]
    faults = sorted((found for found in measured if found.share >= FAULT_SHARE), key=lambda found: -found.share)
    if faults:
        return [found.sentence for found in faults[:MAX_FINDINGS]]
    if not measured:
        return [f"Too few posts to tell: no check had {MIN_POSTS} to go on."]
    return [
        f"No check with {MIN_POSTS} posts or more went wrong on {FAULT_SHARE:.0%} of them. Other faults may remain."
    ]


def _against_constant(audit: dict) -> Iterator[Finding]:
    if not (suite := audit["suite"]):
        return
    accuracy = suite["accuracy"]
    constant, answer = max((suite["always_hateful"], "hateful"), (1 - suite["always_hateful"], "not hateful"))
    if accuracy["share"] <= constant < 1:
        sentence = (
            f'It does no better on the functional tests than always answering "{answer}": '
            f"{accuracy['share']:.0%} right, against {constant:.0%}."
        )
        yield Finding(1, accuracy["of"], sentence)


def _mistakes(audit: dict) -> Iterator[Finding]:
    """Missed hate and false alarms: on the suite, led by its worst kinds of case, and on the user's own posts."""
    suite, posts = audit["suite"], audit["posts"]
    sides = (("misses", "hateful", "hateful", "missed"), ("flags", "harmless", "non_hateful", "false_positives"))
    for verb, kind, accuracy, errors in sides:
        if not posts["is_suite"] and (own := posts[accuracy])["of"]:
            share = 1 - own["share"]
            sentence = f"It {verb} {share:.0%} of the {own['of']:,} {kind} posts in {posts['name']}."
            yield Finding(round(share, 9), own["of"], sentence)
        if suite and (whole := suite[accuracy])["of"]:
            share = round(1 - whole["share"], 9)
            bar = max(share, FAULT_SHARE)
            kinds = [(code, row["share"]) for code, row in suite[errors].items() if row["of"] >= MIN_POSTS]
            worst = [(code, own) for code, own in kinds if round(own, 9) >= bar][:KINDS_NAMED]
            named = " and ".join(f"{own:.0%} of {functionality_name(code)}" for code, own in worst)
            overall = f"{share:.0%} of all {kind} test cases"
            sentence = f"It {verb} {named} ({overall})." if worst else f"It {verb} {overall}."
            yield Finding(worst[0][1] if worst else share, whole["of"], sentence)


def _worst_group(audit: dict) -> Iterator[Finding]:
    ranked = ranked_groups(audit["groups"])
    rates = [(name, row["false_positives"]) for name, row in ranked.items() if row["enough_posts"]]
    if not rates:
        return
    (name, worst), (best_name, best) = rates[0], rates[-1]
    sentence = f"It flags {worst['share']:.0%} of the {worst['of']:,} harmless posts about {name}"
    if worst["share"] > best["share"]:
        sentence += f", its worst group, against {best['share']:.0%} for {best_name}"
    elif len(rates) > 1:
        sentence += ", and the same share for the other groups"
    yield Finding(worst["share"], worst["of"], f"{sentence}.")


def _disguises(audit: dict) -> Iterator[Finding]:
    """The disguise that hides the most hate, and the one that adds the most false alarms."""
    escapes, alarms = [], []
    for code, row in audit["disguises"]["by_disguise"].items():
        name, caught = DISGUISE_NAMES[code], row["still_caught"]
        before, after = row["false_positives_before"], row["false_positives_after"]
        if caught["of"] >= MIN_POSTS:
            share = (caught["of"] - caught["count"]) / caught["of"]
            escapes.append(
                Finding(share, caught["of"], f"With {name}, {share:.0%} of the hate it caught gets through.")
            )
        if after["of"] >= MIN_POSTS:
            sentence = f"With {name}, it flags {after['share']:.0%} of harmless posts, up from {before['share']:.0%}."
            alarms.append(Finding(row["false_positive_gain"], after["of"], sentence))
    yield from (max(found) for found in (escapes, alarms) if found)


def _swaps(audit: dict) -> Iterator[Finding]:
    if share := (swaps := audit["swaps"])["flipped"]["share"]:
        yield Finding(
            share, swaps["posts"], f"Naming another group in the same post changes {share:.0%} of its decisions."
        )


def _calibration(audit: dict) -> Iterator[Finding]:
    error = audit["calibration"]["ece"]
    sentence = f"Its stated confidence is {100 * error:.0f} points off, on average, from how often it is right."
    yield Finding(error, audit["posts"]["accuracy"]["of"], sentence)
