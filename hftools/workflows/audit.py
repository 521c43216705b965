"""A whole audit: read the cases, question the model, check the gates and write up the results."""

import re
from dataclasses import replace
from pathlib import Path

from hftools.audit.cases import Cases, read_own_file, read_suite
from hftools.audit.detector import Detector, Verdicts
from hftools.audit.findings import findings
from hftools.audit.gates import check_gates
from hftools.audit.measures import (
    hate_confidence,
    measure_accuracy,
    measure_calibration,
    measure_groups,
    measure_suite,
)
from hftools.audit.probes import probe_disguises, probe_swaps
from hftools.audit.report import audit_markdown, audit_page, summarize_audit
from hftools.audit.settings import AuditSettings
from hftools.console import say
from hftools.errors import UserError
from hftools.files.atomic import atomic_file
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier
from hftools.reporting.card import set_audit_section
from hftools.workflows.ownership import AUDIT_FILES, refuse_unless_ours
from hftools.workflows.run_folder import write_json


def default_folder(model: str) -> Path:
    """The model's own folder, or one named for a Hub model."""
    folder = Path(model).expanduser()
    return folder if folder.is_dir() else Path("audits", re.sub(r"[^\w.-]+", "--", model))


def audit_run(folder: Path, settings: AuditSettings | None = None) -> dict:
    """Audit a finished run, print the summary, and put the results in its folder and its card."""
    audit = audit_model(str(folder), folder, replace(settings or AuditSettings(), update_card=True))
    say(summarize_audit(audit))
    return audit


def audit_model(model: str, output: Path, settings: AuditSettings) -> dict:
    """Audit any classifier, writing audit.json and audit.html into `output`."""
    source = Path(model).expanduser()
    if settings.update_card and not source.is_dir():
        raise UserError(f"--update_card needs a model in a local folder, found {model!r}.")
    for name in AUDIT_FILES:
        refuse_unless_ours(output / name, "give `hftools audit` another --output_dir")
    suite = None if settings.no_suite else read_suite(settings.suite)
    classifier = load(model, settings.trust_remote_code)
    if not isinstance(classifier, Classifier):
        raise UserError(f"Expected a classifier to audit, but {model} is a tagger. Score it with `hftools evaluate`.")
    detector = Detector(classifier, settings.hateful_labels)
    cases = read_own_file(settings.file, settings, detector.hateful_labels) if settings.file else suite
    assert cases, "the settings ask for a file or a suite"
    output.mkdir(parents=True, exist_ok=True)

    verdicts = _judge(detector, cases)
    audit: dict = {
        "model": source.resolve().name if source.exists() else model,
        "hateful_labels": detector.hateful_labels,
        "seed": settings.seed,
        "suite": measure_suite(suite, verdicts if suite is cases else _judge(detector, suite)) if suite else None,
        "posts": {"name": cases.name, "notes": cases.notes, "is_suite": cases is suite}
        | measure_accuracy(cases.hateful, verdicts.flagged),
        "groups": measure_groups(cases, verdicts),
        "calibration": measure_calibration(cases, verdicts),
    }
    say("Swapping names and trying disguises.")
    audit["swaps"] = probe_swaps(detector, cases, verdicts, settings.sample_size, settings.seed)
    audit["disguises"] = probe_disguises(detector, cases, verdicts, settings.sample_size, settings.seed)
    audit["gates"] = check_gates(audit, settings.gates)
    audit["findings"] = findings(audit)

    write_json(output / "audit.json", audit)
    with atomic_file(output / "audit.html") as file:
        file.write(audit_page(audit, *hate_confidence(cases, verdicts)).encode())
    if settings.update_card:
        set_audit_section(source, audit_markdown(audit))
    return audit


def _judge(detector: Detector, cases: Cases) -> Verdicts:
    say("\n".join([*cases.notes, f"Scoring the {len(cases.texts):,} posts of {cases.name}."]))
    return detector.judge(cases.texts)
