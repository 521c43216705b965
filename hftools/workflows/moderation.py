"""The steps around training a moderation model: keep the audit's cases out, then run the audit."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from hftools.console import say
from hftools.data.corpus import Corpus, without_posts
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.evaluation.audit_cases import read_suite
from hftools.evaluation.audit_settings import AuditSettings
from hftools.workflows.audit import audit_run
from hftools.workflows.run import Run


def without_hatecheck(corpus: Corpus) -> Corpus:
    """A score on cases that the model was trained on would flatter it."""
    return corpus if corpus.is_sample else without_posts(corpus, read_suite(None).texts, "HateCheck")


def audit(run: Run) -> None:
    """On HateCheck. A run on the bundled sample downloads no data, so it is audited on its own test posts."""
    corpus, trusted = run.corpus, run.model.trust_remote_code
    try:
        if not corpus.is_sample or corpus.task is not Task.SINGLE_LABEL:
            audit_run(run.folder.path, AuditSettings(trust_remote_code=trusted))
            return
        with TemporaryDirectory() as scratch:
            posts = Path(scratch, "sample.json")
            rows = [{"text": row["text"], "label": corpus.labels[row["label"]]} for row in corpus.splits["test"]]
            posts.write_text(json.dumps(rows))
            audit_run(run.folder.path, AuditSettings(file=posts, no_suite=True, trust_remote_code=trusted))
    except UserError as error:
        say(f"The model is saved, but not audited: {error}\nRun `hftools audit {run.folder.path} --update_card`.")
