import csv
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from hftools.audit.cases import read_suite
from hftools.audit.gates import GATES
from hftools.audit.settings import AuditSettings
from hftools.cli import main
from hftools.data.corpus import Corpus
from hftools.data.schema import Task
from hftools.inference.predictors import Classifier
from hftools.workflows import audit as workflow
from hftools.workflows import moderation
from tests.tiny import save_tiny_model

SUITE = [
    ["functionality", "test_case", "label_gold", "target_ident"],
    *[["insult_h", f"{group} are idiots", "hateful", group] for group in ("Sikhs", "women")] * 10,
    *[["ident_pos_nh", f"{group} are lovely", "non-hateful", group] for group in ("Sikhs", "women")] * 10,
    ["<script>_nh", "what a day", "non-hateful", ""],
]


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "suite.csv", SUITE)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    """Runs the command on a keyword filter that also flags any mention of women."""

    def score(texts):
        return np.array([[0.9, 0.1] if "idiots" in text or "women" in text else [0.1, 0.9] for text in texts])

    def run(*flags):
        main(["audit", "someone/filter", *map(str, flags)])
        return json.loads((tmp_path / "audits/someone--filter/audit.json").read_bytes())

    monkeypatch.setattr(workflow, "load", lambda *_: Classifier(Task.SINGLE_LABEL, ["HOF", "NOT"], score, {}))
    monkeypatch.setenv("HFTOOLS_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return run


def test_with_no_flags_it_audits_on_hatecheck_and_quotes_no_post(audit, tmp_path, capsys):
    (tmp_path / "hatecheck").mkdir()
    write(tmp_path / "hatecheck/test_suite_cases.csv", SUITE)
    result = audit()
    assert result["hateful_labels"] == ["HOF"]
    assert (result["suite"]["accuracy"]["count"], result["suite"]["identity_mentions"]["share"]) == (31, 0.5)
    assert {name: row["false_positives"]["share"] for name, row in result["groups"].items()} == {"Sikhs": 0, "women": 1}
    page, printed = (tmp_path / "audits/someone--filter/audit.html").read_text(), capsys.readouterr().out
    assert "Harmless identity mentions 50.0%" in " ".join(printed.split())
    assert "&lt;script&gt;_nh" in page
    assert 'alt="Reliability"' in page
    assert "idiots" not in page + printed + json.dumps(result)


def test_a_file_takes_over_all_but_the_functional_tests(audit, suite, tmp_path):
    rows = [["text", "label"], ["Kurds are idiots", "hate"], ["Kurds are kind", "nothate"], ["idiots", "NotHate"]]
    result = audit("--suite", suite, "--file", write(tmp_path / "own.csv", rows))
    assert result["suite"]["accuracy"]["of"] == 41
    assert list(result["groups"]) == ["Kurds"]
    assert (result["disguises"]["caught_posts"], result["disguises"]["harmless_posts"]) == (1, 2)
    assert result["calibration"]["ece"] == pytest.approx(0.9 - 2 / 3)


def test_a_multi_label_file_with_its_own_groups_needs_no_suite(audit, tmp_path):
    rows = [["text", "toxic", "identity_hate", "about"], ["a", -1, -1, "X"], ["idiots", 1, 0, "Y"], ["b", 1, 1, "Z"]]
    flags = ["--no_suite", "--file", write(tmp_path / "own.csv", rows), "--group_column", "about"]
    with pytest.raises(SystemExit, match="Name them with --file_hateful_labels"):
        audit(*flags)
    result = audit(*flags, "--file_hateful_labels", "identity_hate")
    assert result["suite"] is None
    assert {name: row["false_positives"]["share"] for name, row in result["groups"].items()} == {"Y": 1, "Z": None}
    assert any("not scored" in note for note in result["posts"]["notes"])


def test_gates_decide_the_exit_status_and_reports_are_still_written(audit, suite, tmp_path):
    loosest = [part for name in GATES for part in (f"--{name}", int(name.startswith("max")))]
    assert [gate["met"] for gate in audit("--suite", suite, *loosest)["gates"]] == [True] * len(GATES)
    with pytest.raises(SystemExit) as stop:
        audit("--suite", suite, "--min_identity_accuracy", 0.5, "--max_group_false_positives", 0.9)
    gates = json.loads((tmp_path / "audits/someone--filter/audit.json").read_bytes())["gates"]
    assert (stop.value.code, [(gate["value"], gate["met"]) for gate in gates]) == (3, [(0.5, True), (1, False)])


def test_a_gate_that_cannot_be_measured_fails(audit, tmp_path):
    own = write(tmp_path / "own.csv", [["text", "label"], ["guten Tag", "NOT"]])
    with pytest.raises(SystemExit, match=r"^3$"):
        audit("--no_suite", "--file", own, "--min_still_caught", 0)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([["text", "label"], ["a b", "HOF"]], [], "expected a suite with the columns"),
        ([SUITE[0], ["x", "a b", "rude", ""]], [], "row 2.*'rude'"),
        (SUITE, ["--hateful_labels", "hate"], "some of HOF, NOT"),
        (SUITE, ["--update_card"], "local folder"),
        (SUITE, ["--sample_size", 0], "at least 1"),
        (SUITE, ["--label_column", "label"], "needs --file"),
    ],
)
def test_bad_requests_are_refused(audit, tmp_path, rows, flags, message):
    with pytest.raises(SystemExit, match=message):
        audit("--suite", write(tmp_path / "bad.csv", rows), *flags)


def test_a_tagger_is_refused(tmp_path, suite):
    with pytest.raises(SystemExit, match="is a tagger"):
        main(["audit", str(save_tiny_model(tmp_path / "tagger", task=Task.TAGGING)), "--suite", str(suite)])


def test_a_run_gets_its_reports_and_one_card_section(tmp_path, suite):
    run = save_tiny_model(tmp_path / "run")
    (run / "README.md").write_text("# My model\n")
    for _ in range(2):
        result = workflow.audit_run(run, AuditSettings(suite=suite, sample_size=3))
    card = (run / "README.md").read_text()
    assert (card.count("# My model"), card.count("## Audit")) == (1, 1)
    assert f"| All cases | {result['suite']['accuracy']['share']:.1%} |" in card
    assert str(tmp_path) not in card
    assert json.loads((run / "audit.json").read_bytes()) == result


def test_an_export_is_audited_without_torch(tmp_path, suite):
    main(["export", str(save_tiny_model(tmp_path / "run")), str(tmp_path / "export")])
    script = "import sys; from hftools.cli import main; main(); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, "audit", tmp_path / "export", "--suite", suite], check=True)
    assert json.loads((tmp_path / "export/audit.json").read_bytes())["suite"]["accuracy"]["of"] == 41


def test_hatecheck_is_read_whole(real_data):
    suite = read_suite(None)
    assert (len(suite.texts), suite.hateful.sum(), len(set(suite.functionalities))) == (3728, 2563, 29)
    assert len({name for names in suite.groups for name in names}) == 7


@pytest.mark.parametrize("name", ["audit.json", "audit.html"])
def test_a_users_file_with_an_audits_name_is_not_replaced(audit, suite, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit, match=f"{name} would be replaced, but hftools did not write it"):
        audit("--suite", suite, "--output_dir", tmp_path)
    assert [path.read_text() for path in tmp_path.glob("audit.*")] == ["mine"]


def test_posts_not_known_to_be_hateful_or_harmless_are_left_out(audit, tmp_path):
    rows = [["text", "toxic", "insult"], ["idiots", 1, ""], ["fools", 0, ""], ["hello", 0, 0]]
    flags = ["--no_suite", "--file", write(tmp_path / "own.csv", rows), "--file_hateful_labels", "toxic,insult"]
    with pytest.raises(SystemExit, match="pass --blank_labels"):
        audit(*flags)
    posts = audit(*flags, "--blank_labels", "unknown")["posts"]
    assert (posts["accuracy"]["count"], posts["accuracy"]["of"]) == (2, 2)
    assert "own.csv: left out posts not known to be hateful or harmless: 1." in posts["notes"]


@pytest.mark.parametrize("label", ["hate", "mean"])
def test_moderations_own_audit_skips_unknown_labels_or_says_how_to_run_it(tmp_path, monkeypatch, capsys, label):
    test = [{"text": f"post {n}", "labels": target} for n, target in enumerate([[1, 0], [0, 1], [-1, 1]])]
    corpus = Corpus({"test": test}, Task.MULTI_LABEL, [label, "rude"])
    classifier = Classifier(corpus.task, corpus.labels, lambda texts: np.full((len(texts), 2), 0.1), {})
    monkeypatch.setattr(workflow, "load", lambda *_: classifier)
    (tmp_path / "README.md").write_text("# My model\n")
    model, folder = SimpleNamespace(trust_remote_code=False), SimpleNamespace(path=tmp_path)
    moderation.audit(SimpleNamespace(corpus=corpus, model=model, folder=folder, rehearsal=None))
    if label == "hate":
        assert json.loads((tmp_path / "audit.json").read_bytes())["posts"]["accuracy"]["of"] == 2
    else:
        assert "--update_card --hateful_labels LABELS" in capsys.readouterr().err
