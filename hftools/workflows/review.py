"""Find likely labelling errors with predictions from models that never saw the posts they judge."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from hftools.console import say
from hftools.data.posts import Post, read_posts
from hftools.data.writers import output_format, write_predictions
from hftools.errors import UserError
from hftools.evaluation.doubts import disagreements
from hftools.evaluation.saved_runs import SavedRun, find_runs
from hftools.evaluation.scoring import Scored, digest
from hftools.files.options import TableOptions


def review(runs_folder: Path, file: Path, output: Path | None, top: int, options: TableOptions = TableOptions()) -> str:
    """Write the `top` most doubted rows of `file`, and return an account of what was and was not checked."""
    if top < 1:
        raise UserError(f"Expected --top to be at least 1, but found {top}.")
    format = output_format(output, None, tables_only=True)
    scored = pool_folds(find_runs([runs_folder]))
    posts, unchecked = _join(scored, file, options)
    doubted = [(index, probability) for index, probability in disagreements(scored) if index in posts]
    listed = write_predictions(((posts[i], _finding(scored, i, p)) for i, p in doubted[:top]), output, format)
    account = (
        f"The models disagree with {len(doubted):,} of the {len(posts):,} labels checked. "
        f"Listed the {listed:,} most doubted{f' in {output}' if output else ''}; a person should decide each."
    )
    if unchecked:
        account += f"\n{unchecked:,} rows were in no fold (held out, dropped or since edited) and were not checked."
    return account


def pool_folds(runs: list[SavedRun]) -> Scored:
    """Every post of every fold once, with its probabilities averaged over seeds and models."""
    first = runs[0].scored
    if first.task.per_token:
        raise UserError(f"Label review needs classifiers, but {runs[0].folder} is a tagger.")
    if len({run.test_fingerprint for run in runs}) < 2:
        raise UserError("Expected the runs of a cross-validation, but found one test set. Train with --folds 5.")
    answers, gold = defaultdict(list), {}
    for run in runs:
        scored = run.scored
        if (scored.task, scored.labels) != (first.task, first.labels):
            raise UserError(f"{runs[0].folder} and {run.folder} have different labels. Pass one command's runs.")
        for index, post in enumerate(zip(scored.ids, scored.digests, strict=True)):
            answers[post].append(np.asarray(scored.probabilities)[index])
            gold[post] = scored.gold[index]
    probabilities = np.array([np.mean(rows, axis=0) for rows in answers.values()])
    ids, digests = map(list, zip(*answers, strict=True))
    predicted = first.task.decide(probabilities, first.labels)
    return Scored(first.task, first.labels, ids, [], list(gold.values()), predicted, probabilities, digests)


def _join(scored: Scored, file: Path, options: TableOptions) -> tuple[dict[int, Post], int]:
    """The file's posts by their index in `scored`, and the count of the rest. Both id and text must match."""
    indices = defaultdict(list)
    for index, text_digest in enumerate(scored.digests):
        indices[text_digest].append(index)
    posts, rows = {}, 0
    for post in read_posts(file, options, tell=say):
        rows += 1
        for index in indices.get(digest(post.text), ()):
            # In a run on several files or data sets, an id is SOURCE:ID.
            if f":{scored.ids[index]}".endswith(f":{post.id}"):
                posts[index] = post
    if 2 * len(posts) <= min(rows, len(scored.ids)):
        raise UserError(
            f"Expected the file that the runs were trained on, but only {len(posts):,} of the {rows:,} rows of {file} "
            f"have the id and text of one of their {len(scored.ids):,} posts. "
            "Pass that file, with the flags that read it then."
        )
    return posts, max(rows - len(posts), 0)


def _finding(scored: Scored, index: int, probability: float) -> dict:
    return {
        "given_label": scored.task.to_named(scored.gold[index], scored.labels),
        "given_label_probability": round(probability, 6),
        "prediction": scored.task.to_named(scored.predicted[index], scored.labels),
        "scores": dict(zip(scored.labels, np.asarray(scored.probabilities)[index].round(6).tolist(), strict=True)),
    }
