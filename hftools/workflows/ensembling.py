"""The end of a command that made several runs: fit and score their ensemble, and write its submission."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from hftools.console import say
from hftools.data.corpus import Corpus
from hftools.data.duplicates import digest
from hftools.evaluation.operating_points import fit_operating_point, measure_thresholds
from hftools.evaluation.saved_runs import SavedRun, find_runs
from hftools.evaluation.scoring import Scored, score_split
from hftools.evaluation.subsets import measure_with_sources
from hftools.inference.ensembles import calibrated, combine, identities, mean_thresholds, member_runs, to_logits, vote
from hftools.inference.loading import load
from hftools.models.names import ENSEMBLE_FILE
from hftools.reporting.summary import summarize
from hftools.workflows.ownership import ensemble_files, refuse_unless_ensembles
from hftools.workflows.run import Run
from hftools.workflows.run_folder import write_json
from hftools.workflows.submission import write_submission


def finish_ensemble(output: Path, folders: list[Path], corpus: Corpus, last: Run) -> None:
    """`corpus` is the data before any folds were made, and `last` one of the runs, for the flags that they share."""
    runs, task, folds = find_runs(folders), corpus.task, last.options.folds
    held_out = held_out_answers(runs, corpus)
    calibration, point = None, None
    thresholds = mean_thresholds([(run.metrics["operating_point"] or {}).get("thresholds", {}) for run in runs])
    if (probabilities := held_out.probabilities) is not None:
        if folds:
            fitted = task.validate(to_logits(task, probabilities), held_out.gold, corpus.labels, True).calibration
            calibration = {name: values.tolist() for name, values in fitted._asdict().items()}
            held_out.probabilities = probabilities = calibrated(task, probabilities, calibration)
        if folds and (request := last.options.operating_point):
            point = fit_operating_point(probabilities, held_out.gold, corpus.labels, task, request).as_metrics()
            thresholds = point["thresholds"]
        held_out.predicted = task.decide(probabilities, corpus.labels, thresholds)

    submission = task.submission[0] if corpus.unlabelled_test else None
    split = "out_of_fold" if folds else "validation" if corpus.test_is_validation else "test"
    content: dict[str, Any] = {"runs": identities(folders), "calibration": calibration, "thresholds": thresholds}
    content |= {"submission": submission, "operating_point": point, split: held_out.measure()}
    content["scores_from"] = runs[-1].metrics.get("scores_from")
    say(f"\nThe {len(runs)} runs together have {split.replace('_', '-')} {headline(content[split], corpus)}.")
    if point and not point["met"]:
        say(f'Warning: the operating point "{point["request"]}" could NOT be reached on the out-of-fold scores.')
    is_untested = bool(folds) and corpus.test_is_given
    if submission or is_untested:
        members = {
            one.name: load(one, last.model.trust_remote_code, device=str(last.training.device)) for one in folders
        }
        ensemble = combine(members, calibration, thresholds)
    if is_untested:
        test = score_split(ensemble, corpus.splits["test"])
        content["test"] = measure_with_sources(test, corpus.splits["test"])
        if point:
            point["test"] = measure_thresholds(np.asarray(test.probabilities), test.gold, test.labels, thresholds)
        say(f"On the test posts, which are in no fold:\n{summarize(content['test'], point)}")

    refuse_unless_ensembles(output, submission)
    for name in ensemble_files(output) - {ENSEMBLE_FILE}:
        (output / name).unlink()
    write_json(output / ENSEMBLE_FILE, content)
    if submission:
        write_submission(last, ensemble, corpus, output, output)
    if set(member_runs(output)) - set(folders):
        say(f"These scores are in {ENSEMBLE_FILE}. {output} holds further runs, and as a model it combines them all.")
    else:
        say(f"{output} is itself a model, which combines its runs. Its scores are in {ENSEMBLE_FILE}.")


def headline(scores: dict[str, Any], corpus: Corpus) -> str:
    return f"{corpus.task.headline} {scores[corpus.task.headline]:.3f}, on {scores['examples']:,} posts"


def held_out_answers(runs: list[SavedRun], corpus: Corpus) -> Scored:
    """For each post, the combined answer of the runs that held it out. A classifier's decisions are left to make."""
    text_of = {digest(text): text for split in corpus.splits.values() for text in split["text"][:]}
    by_split = defaultdict(list)
    for run in runs:
        by_split[run.test_fingerprint].append(run.scored)
    groups = list(by_split.values())
    ids = [one for group in groups for one in group[0].ids]
    texts = [text_of.get(one, "") for group in groups for one in group[0].digests]
    gold = [one for group in groups for one in group[0].gold]
    if corpus.task.per_token:
        answers = (own for group in groups for own in zip(*(scored.predicted for scored in group), strict=True))
        return Scored(corpus.task, corpus.labels, ids, texts, gold, list(map(vote, texts, answers, strict=True)))
    means = [np.mean([np.asarray(scored.probabilities) for scored in group], axis=0) for group in groups]
    return Scored(corpus.task, corpus.labels, ids, texts, gold, [], np.concatenate(means))
