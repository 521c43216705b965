"""Going on from an earlier run: what the new run keeps of it, and whether it is any better."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.schema import UNKNOWN
from hftools.evaluation.bootstrap import interval, p_value, paired_differences
from hftools.evaluation.scoring import Scored
from hftools.evaluation.tallies import Tallies, indicators, known_cells, label_tallies, total_scores
from hftools.inference.loading import find_tagger, load_alone
from hftools.inference.predictors import Predictor
from hftools.models.heads import matching_rows
from hftools.models.names import PRETRAINED, ModelSpec
from hftools.tokenization.normalizer import Cleaning
from hftools.workflows.earlier_models import request_for, saved_metrics
from hftools.workflows.flags import Flags, group
from hftools.workflows.ownership import read_record
from hftools.workflows.run import Run


def kept_flags(spec: ModelSpec, given: Flags, flags: Flags, corpus: Corpus) -> Flags:
    """The earlier run's cleaning and operating point request, where the user gave none."""
    if not (metrics := _earlier_metrics(spec)):
        return {}
    cleaning = group(Cleaning, metrics.get("cleaning") or read_record(Path(spec.source)).get("arguments", {}))
    kept = dict(sorted(asdict(cleaning).items() - asdict(group(Cleaning, flags)).items()))
    if (point := metrics["operating_point"]) and "operating_point" not in given:
        if request := request_for(point, corpus.labels, corpus.task):
            kept["operating_point"] = request
        else:
            say(f'Warning: the operating point "{point["request"]}" of {spec.source} fits none of the new labels.')
    kept = {name: value for name, value in kept.items() if name not in given}
    if kept:
        say(f"Kept from {spec.source}: {' '.join(f'--{name} {value!r}' for name, value in kept.items())}.")
    return kept


def kept_tagger(run: Run) -> Path | None:
    """The teacher's or the earlier model's, unless the new run has another recipe or a --tagger_dataset."""
    if run.corpus.task.per_token or "tagger_dataset" in run.record["arguments"]:
        return None
    if teacher := run.record["arguments"].get("teacher"):
        return find_tagger(teacher)
    if not _earlier_metrics(run.spec):
        return None
    # A model on the Hub has no record of its recipe.
    recipe = read_record(Path(run.spec.source)).get("recipe", run.record["recipe"])
    return find_tagger(run.spec.source) if recipe == run.record["recipe"] else None


def _earlier_metrics(spec: ModelSpec) -> dict[str, Any]:
    return saved_metrics(spec.source) if spec.kind == "pretrained" and spec not in PRETRAINED.values() else {}


def against_earlier_run(run: Run, test: Scored) -> dict[str, Any] | None:
    """Both models' scores on the new test posts, each with its own thresholds.

    Only for a run in a folder, since only its list of posts shows that it learnt from none of them.
    """
    source = run.spec.source
    if run.spec.kind != "pretrained" or run.corpus.test_is_validation or not read_record(Path(source)):
        return None
    earlier = load_alone(source, run.model.trust_remote_code, str(run.training.device), fp32=False)
    if earlier.task.per_token != test.task.per_token:
        return None
    matches = matching_rows(earlier.labels, test.labels, test.task, earlier.task)
    shared = {label: theirs[0] for label, theirs in matches.items() if len(theirs) == 1}
    if not shared:
        return None
    score, (before, after) = test.task.headline, _tallies(earlier, test, shared)
    differences = paired_differences([([after], [before])], score)
    return {
        "score": score,
        "examples": len(after["posts"]),
        "left_out_labels": [] if test.task.per_token else [label for label in test.labels if label not in shared],
        "before": total_scores(before)[score],
        "after": total_scores(after)[score],
        "interval": interval(differences),
        "p_value": p_value(differences),
    }


def _tallies(earlier: Predictor, test: Scored, shared: dict[str, str]) -> tuple[Tallies, Tallies]:
    """The earlier model's and the new one's. `shared` gives the earlier name of each label that both have."""
    predicted, _ = earlier.answers(test.texts)
    if test.task.per_token:
        theirs = Scored(test.task, test.labels, test.ids, test.texts, test.gold, predicted)
        return test.task.tallies(theirs), test.task.tallies(test)
    new, old = [test.labels.index(label) for label in shared], [earlier.labels.index(one) for one in shared.values()]
    gold = np.where(known_cells(test.gold), indicators(test.gold, len(test.labels)), UNKNOWN)[:, new]
    before = indicators(predicted, len(earlier.labels))[:, old]
    after = indicators(test.predicted, len(test.labels))[:, new]
    if test.task.exclusive and earlier.task.exclusive and gold.any():
        # The earlier model has no right answer for a post of a new class.
        judged = gold.any(axis=1)
        gold, before, after = gold[judged], before[judged], after[judged]
    return label_tallies(gold, before, len(new)), label_tallies(gold, after, len(new))
