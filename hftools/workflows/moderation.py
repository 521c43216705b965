"""The steps around training a moderation model: complete its data, keep the audit's cases out, and audit it."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hftools.audit.cases import read_suite
from hftools.audit.settings import AuditSettings
from hftools.augmentation.written_posts import CREDIT, SOURCE, written_posts
from hftools.console import say
from hftools.data.corpus import Corpus, with_posts, without_posts
from hftools.data.descriptions import Description
from hftools.data.schema import UNKNOWN
from hftools.errors import UserError
from hftools.workflows.audit import audit_run
from hftools.workflows.run import Run
from hftools.workflows.weak_labels import KINDS, LABELS, fill_unknown_labels

SUITE = "HateCheck"
MIX = "english_mix"


def complete_mix(corpus: Corpus) -> Corpus:
    """Where the data includes our mix, add the posts and the labels that its sources lack."""
    if MIX not in corpus.name.split(" + ") or not set(LABELS) <= set(corpus.labels):
        return corpus
    posts = (
        (text, [int(label in names) if label in KINDS or not names else UNKNOWN for label in corpus.labels])
        for text, names in written_posts(seed=0)
    )
    return fill_unknown_labels(with_posts(corpus, posts, Description(SOURCE, credit=CREDIT, terms="Apache-2.0")))


def without_hatecheck(corpus: Corpus) -> Corpus:
    """A score on cases that the model was trained on would flatter it. A run on the sample downloads no data."""
    if corpus.is_sample or not corpus.is_english:
        return corpus
    try:
        return without_posts(corpus, read_suite(None).texts, SUITE)
    except UserError as error:
        say(str(error))
        note = f"{SUITE} was not at hand, so the audit is on the test posts, and its cases were not kept out."
        return replace(corpus, notes=[*corpus.notes, note])


def audit(run: Run) -> None:
    """On HateCheck if it was kept out of training, else on the run's test posts."""
    corpus, settings = run.corpus, AuditSettings(trust_remote_code=run.model.trust_remote_code)
    if SUITE not in corpus.never_trained_on and run.rehearsal and corpus.test_is_validation:
        say(f"The model learnt every post. To audit it, pass new ones: `hftools audit {run.folder.path} --file POSTS`.")
        return
    with TemporaryDirectory() as scratch:
        if SUITE not in corpus.never_trained_on:
            settings = _on_test_posts(corpus, settings, Path(scratch, "test.json"))
        try:
            audit_run(run.folder.path, settings)
        except UserError as error:
            flags = " --hateful_labels LABELS" if "--hateful_labels" in str(error) else ""
            flags += " --no_suite --file LABELLED_POSTS" if settings.no_suite else ""
            say(f"The model is saved, but not audited: {error}")
            say(f"Run `hftools audit {run.folder.path} --update_card{flags}`.")


def _on_test_posts(corpus: Corpus, settings: AuditSettings, path: Path) -> AuditSettings:
    task, labels = corpus.task, corpus.labels
    # A list of names cannot say that a label is unknown, so several labels get a column each.
    columns = ["label"] if task.exclusive else labels
    rows = []
    for row in corpus.splits["test"]:
        cells = [task.to_named(row[task.column], labels)] if task.exclusive else row[task.column]
        rows.append({"text": row["text"], **dict(zip(columns, cells, strict=True))})
    path.write_text(json.dumps(rows))
    return replace(settings, file=path, label_column=",".join(columns), no_suite=True)
