"""The steps around training a moderation model: keep the audit's cases out, then run the audit."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hftools.audit.cases import read_suite
from hftools.audit.settings import AuditSettings
from hftools.console import say
from hftools.data.corpus import Corpus, without_posts
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.workflows.audit import audit_run
from hftools.workflows.run import Run

NO_HATECHECK = "HateCheck was not at hand, so the audit is on the test posts, and its cases were not kept out."


def without_hatecheck(corpus: Corpus) -> Corpus:
    """A score on cases that the model was trained on would flatter it. A run on the sample downloads no data."""
    if corpus.is_sample:
        return corpus
    try:
        cases = read_suite(None).texts
    except UserError as error:
        say(str(error))
        return replace(corpus, notes=[*corpus.notes, NO_HATECHECK])
    return without_posts(corpus, cases, "HateCheck")


def audit(run: Run) -> None:
    corpus, settings = run.corpus, AuditSettings(trust_remote_code=run.model.trust_remote_code)
    with TemporaryDirectory() as scratch:
        if (corpus.is_sample or NO_HATECHECK in corpus.notes) and corpus.task is Task.SINGLE_LABEL:
            posts = Path(scratch, "test.json")
            rows = [{"text": row["text"], "label": corpus.labels[row["label"]]} for row in corpus.splits["test"]]
            posts.write_text(json.dumps(rows))
            settings = replace(settings, file=posts, no_suite=True)
        try:
            audit_run(run.folder.path, settings)
        except UserError as error:
            say(f"The model is saved, but not audited: {error}\nRun `hftools audit {run.folder.path} --update_card`.")
