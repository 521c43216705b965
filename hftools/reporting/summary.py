"""Scores as rows of cells and as sentences, shared by the terminal, the card and the report."""

from hftools.evaluation.operating_points import parse_operating_point
from hftools.reporting.cautions import FEW_POSTS, ROUGH, cautions, flagged_posts, posts_behind
from hftools.reporting.tables import Rows

SCORE_NAMES = {
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "ece": "Calibration error",
    "char_f1": "Character F1",
    "char_precision": "Character precision",
    "char_recall": "Character recall",
    "spanless_marked": "Span-free posts marked",
    "span_f1": "Strict span F1",
    "span_precision": "Strict span precision",
    "span_recall": "Strict span recall",
    "token_macro_f1": "Token macro F1",
}
SOURCE_SCORES = ("macro_f1", "accuracy", "auc", "char_f1", "span_f1", "spanless_marked")
FACTS = {
    "examples": ("Training posts", "{:,}"),
    "epochs": ("Epochs", "{:.3g}"),
    "parameters": ("Parameters", "{:,}"),
    "trainable_parameters": ("Trainable parameters", "{:,}"),
    "device": ("Device", "{}"),
    "precision": ("Number format", "{}"),
    "seconds": ("Time", "{:,.1f} s"),
    "peak_memory_mb": ("Peak memory", "{:,.0f} MB"),
    "samples_per_second": ("Posts trained on per second", "{:,.0f}"),
    "posts_per_second": ("Posts scored per second", "{:,.0f}"),
}
SAMPLE_NOTICE = (
    "This model was trained on the bundled sample: a few hundred model-written, model-labelled posts. "
    "It shows that the set-up works. Its scores say nothing about real posts, and it is not fit for use."
)


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def score_on(posts: int, value: float | None) -> str:
    """A score, marked as rough if it rests on few posts, and left out if it rests on none."""
    if value is None or not posts:
        return "-"
    return number(value) + ROUGH if posts < FEW_POSTS else number(value)


def score_rows(scores: dict) -> Rows:
    """Each score of a split, with its interval and what a constant answer would get."""
    baseline = scores.get("majority_baseline") or scores["baseline"]
    rows = [[f"{scores['examples']:,} posts", "Score", "95% interval", f'Always "{baseline["answer"]}"']]
    for key, name in SCORE_NAMES.items():
        if scores.get(key) is not None:
            interval = " to ".join(map(number, scores["intervals"].get(key, []))) or "-"
            rows.append([name, score_on(posts_behind(scores, key), scores[key]), interval, number(baseline.get(key))])
    return rows


def class_rows(scores: dict, judged_only: bool = False) -> Rows:
    """Each label's scores; nothing for a tagger. One source of a mix may judge only some of the labels."""
    rows = []
    for label, flagged in flagged_posts(scores).items():
        own = scores["per_class"][label]
        if judged_only and own["f1"] is None:
            continue
        others = [score_on(own["support"], own[key]) for key in ("recall", "f1", "auc")]
        rows.append([label, score_on(flagged, own["precision"]), *others, f"{own['support']:,}"])
    return [["Label", "Precision", "Recall", "F1", "AUC", "Posts"], *rows] if rows else []


def outcome_rows(scores: dict) -> Rows:
    """A multi-label model's confusion matrices, one to a row."""
    rows = [
        [label, *(f"{count:,}" for count in (caught, missed, alarms, passed))]
        for label, ((passed, alarms), (missed, caught)) in zip(scores["per_class"], scores["confusion"], strict=True)
    ]
    return [["Label", "Caught", "Missed", "False alarms", "Passed"], *rows]


def source_rows(scores: dict) -> Rows:
    """Each source's scores; nothing unless the split has several."""
    sources = scores.get("by_source", {})
    keys = [key for key in SOURCE_SCORES if key in scores]
    rows = [
        [name, f"{own['examples']:,}", *(score_on(posts_behind(own, key), own.get(key)) for key in keys)]
        for name, own in sources.items()
    ]
    return [["Source", "Posts", *(SCORE_NAMES[key] for key in keys)], *rows] if rows else []


def mix_rows(data: dict) -> Rows:
    """What each source of a mix gave, whom to credit, and on which terms."""
    splits = ("train", "validation", "test")
    rows = [
        [one["name"], *(f"{one[split]:,}" for split in splits), one["credit"] or "-", one["terms"] or "-"]
        for one in data.get("sources", [])
    ]
    return [["Source", "Training", "Validation", "Test", "Credit", "Terms"], *rows] if len(rows) > 1 else []


def credit(data: dict) -> str:
    """What is left to say beside `mix_rows`, which credits the sources of a mix."""
    whole = data["credit"] or data["name"]
    beside = ". ".join(filter(None, [data.get("weak_labels", whole), data.get("added_posts")]))
    return beside if mix_rows(data) else whole


def operating_point_rows(point: dict) -> Rows:
    rows = [["Label", "Split", "Threshold", "Precision", "Recall", "False positives", "Flagged"]]
    for label, threshold in point["thresholds"].items():
        for split in filter(point.get, ("validation", "test")):
            reached = point[split][label]
            rates = [number(reached["precision"]), number(reached["recall"]), f"{reached['false_positive_rate']:.1%}"]
            rows.append([label, split, number(threshold), *rates, f"{reached['flagged']:,}"])
    return rows


def operating_point_verdict(point: dict) -> str:
    """Whether the request was met on validation data, whether that held on test data, and how safe it is."""
    goal, unfitted = parse_operating_point(point["request"]), point.get("unfitted", [])

    def misses(split: str) -> str:
        return ", ".join(
            f"{label} has {goal.measure.replace('_', ' ')} {number(reached[goal.measure])}"
            if reached["recall"]
            else f"no {label} post is caught"
            for label, reached in point[split].items()
            if not goal.is_met(reached) and label not in unfitted
        )

    if len(unfitted) == len(point["thresholds"]):
        outcome = "could NOT be fitted."
    elif misses("validation"):
        outcome = f"could NOT be reached on validation data. At the nearest threshold, {misses('validation')}."
    elif "test" not in point:
        outcome = "was met on validation data. There was no test data to check it on."
    elif misses("test"):
        outcome = f"was met on validation data, but NOT on test data, where {misses('test')}."
    else:
        outcome = "was met on validation data, and held on test data."
    return " ".join([f'The operating point "{point["request"]}" {outcome}', *operating_point_margins(point)])


def operating_point_margins(point: dict) -> list[str]:
    """Sentences on which thresholds can be relied on. Older runs did not record it."""
    goal, needs = parse_operating_point(point["request"]), point.get("more_posts", {})
    sentences, trials = [], point.get("held_in_resamples", {})
    if safe := ", ".join(label for label, more in needs.items() if more == 0):
        sentences.append(f"For {safe} it has a safety margin, to hold on posts like these nine times in ten.")
    if held := ", ".join(f"{share:.0%} of trials for {label}" for label, share in trials.items()):
        sentences.append(f"Fitted on one resample of the posts and checked on another, it held in {held}.")
    if short := [
        f"{label} needs at least {more:,} more validation posts, drawn at random"
        if more
        else f"for {label}, more posts like these would give none, so ask for less"
        for label, more in needs.items()
        if more != 0 and goal.is_met(point["validation"][label])
    ]:
        sentences.append(f"It may fail on fresh posts where it has NO safety margin: {'; '.join(short)}.")
    if unfitted := ", ".join(point.get("unfitted", [])):
        sentences.append(f"No validation post has {unfitted}, so no threshold was fitted for that.")
    return sentences


def training_facts(metrics: dict) -> Rows:
    """What the run cost, as far as it was recorded."""
    known = {**metrics["train"], "posts_per_second": metrics["test"].get("posts_per_second")}
    facts = [[name, form.format(known[key])] for key, (name, form) in FACTS.items() if known.get(key)]
    return [["Training", ""], *facts]


def text_table(rows: Rows) -> str:
    """Aligned columns: the first to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]).rstrip() for row in rows
    )


def summarize(split_scores: dict, operating_point: dict | None = None, validation: dict | None = None) -> str:
    """One split's scores for the terminal, what to be careful of, and the run's operating point if it has one."""
    tables = (score_rows(split_scores), class_rows(split_scores), source_rows(split_scores))
    parts = [text_table(rows) for rows in tables if rows] + cautions(split_scores, validation)
    if operating_point:
        parts += [operating_point_verdict(operating_point), text_table(operating_point_rows(operating_point))]
    return "\n\n".join(parts)
