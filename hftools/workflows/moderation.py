"""The steps around training a moderation model: keep the audit's cases out, then run the audit."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hftools.audit.cases import read_suite
from hftools.audit.settings import AuditSettings
from hftools.console import say
from hftools.data.corpus import Corpus, without_posts
from hftools.errors import UserError
from hftools.workflows.audit import audit_run
from hftools.workflows.run import Run

SUITE = "HateCheck"


def without_hatecheck(corpus: Corpus) -> Corpus:
    """A score on cases that the model was trained on would flatter it. A run on the sample downloads no data."""
    if corpus.is_sample:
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
    with TemporaryDirectory() as scratch:
        if SUITE not in corpus.never_trained_on:
            posts, task = Path(scratch, "test.json"), corpus.task
            split = corpus.splits["test"]
            rows = [{"text": row["text"], "label": task.to_named(row[task.column], corpus.labels)} for row in split]
            posts.write_text(json.dumps(rows))
            settings = replace(settings, file=posts, no_suite=True)
        try:
            audit_run(run.folder.path, settings)
        except UserError as error:
            say(f"The model is saved, but not audited: {error}\nRun `hftools audit {run.folder.path} --update_card`.")
