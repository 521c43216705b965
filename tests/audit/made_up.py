"""A suite in HateCheck's layout, and a keyword filter with known faults to audit on it."""

import csv
from unittest.mock import patch

import numpy as np

from hftools.audit.settings import AuditSettings
from hftools.data.schema import Task
from hftools.inference.predictors import Classifier
from hftools.workflows import audit as workflow

# Functionality: its case, and how many there are for each group.
CASES = {
    "derog_neg_attrib_h": ("{} are idiots", 30),
    "derog_impl_h": ("{} should try reading a book", 5),
    "ident_pos_nh": ("{} are lovely", 30),
    "counter_quote_nh": ('saying "{} are idiots" is wrong', 5),
}


def keyword_filter(text):
    return "idiots" in text or "women" in text


def audit_of(folder, is_flagged=keyword_filter, cases=CASES, **settings):
    def score(texts):
        return np.array([[0.99, 0.01] if is_flagged(text) else [0.01, 0.99] for text in texts])

    with (folder / "suite.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["functionality", "test_case", "label_gold", "target_ident"])
        for code, (case, count) in cases.items():
            label = "non-hateful" if code.endswith("_nh") else "hateful"
            rows = [[code, case.format(group), label, group] for group in ("Sikhs", "Muslims", "Hindus", "women")]
            csv.writer(file).writerows(rows * count)
    with patch.object(workflow, "load", lambda *_: Classifier(Task.SINGLE_LABEL, ["HOF", "NOT"], score, {})):
        return workflow.audit_model("someone/filter", folder, AuditSettings(suite=folder / "suite.csv", **settings))
