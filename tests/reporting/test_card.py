import ast
import re

import pytest
from huggingface_hub import ModelCard

from hftools.data.schema import Task
from hftools.reporting.card import point_card_at, set_audit_section, write_card, write_export_card
from hftools.reporting.report import write_report
from hftools.reporting.summary import summarize
from hftools.tasks import TASKS
from tests.made_up_runs import LABELS, RUN, made_up_metrics, made_up_mix, made_up_scored
from tests.tiny import save_tiny_model


def card_of(folder, metrics, **run):
    write_card(folder, metrics, {**RUN, **run})
    return (folder / "README.md").read_text(encoding="utf-8")


def snippet_of(card):
    return re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]


def operating_point(validation, test, threshold=0.75):
    def reached(precision):
        return {"HOF": {"precision": precision, "recall": 0.5, "false_positive_rate": 0.1, "flagged": 9}}

    fitted = {"request": "precision 0.9", "thresholds": {"HOF": threshold}, "met": validation >= 0.9}
    return {**fitted, "validation": reached(validation), "test": reached(test)}


@pytest.mark.parametrize(("task", "score"), [(Task.SINGLE_LABEL, "macro_f1"), (Task.TAGGING, "char_f1")])
def test_the_hub_client_reads_the_results_back(task, score, tmp_path):
    metrics = made_up_metrics(made_up_scored(task))
    text = card_of(tmp_path, metrics, base_model="distilbert/distilbert-base-uncased")
    data = ModelCard(text).data
    assert data.base_model == "distilbert/distilbert-base-uncased"
    assert data.pipeline_tag == ("token-classification" if task is Task.TAGGING else "text-classification")
    results = {result.metric_type: result.metric_value for result in data.eval_results}
    assert results[score] == round(metrics["test"][score], 4)
    assert "Made up." in text
    assert "bundled sample" not in text


@pytest.mark.parametrize("task", TASKS)
def test_the_snippet_runs_as_it_is(task, tmp_path, monkeypatch, capsys):
    folder = save_tiny_model(tmp_path / "run", task=task, labels=LABELS[task])
    monkeypatch.chdir(folder)
    exec(snippet_of(card_of(folder, made_up_metrics(made_up_scored(task)))), {})
    answers = [ast.literal_eval(line) for line in capsys.readouterr().out.splitlines()]
    assert [type(answer) for answer in answers] == [list] * (2 if task is Task.MULTI_LABEL else 1)


@pytest.mark.parametrize(("threshold", "printed"), [(0.001, "['HOF']"), (0.999, "[]")])
def test_the_snippet_applies_the_operating_point(threshold, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(folder := save_tiny_model(tmp_path / "run"))
    metrics = made_up_metrics(made_up_scored(), operating_point=operating_point(0.9, 0.9, threshold))
    exec(snippet_of(card_of(folder, metrics)), {})
    assert capsys.readouterr().out.split() == [printed] * 2


def test_the_snippet_suits_the_kind_of_model(tmp_path):
    metrics = made_up_metrics(made_up_scored())
    assert "trust_remote_code" not in card_of(tmp_path, metrics)
    assert "trust_remote_code=True" in snippet_of(card_of(tmp_path, metrics, remote_code=True))
    assert "hftools.load(source)" in snippet_of(card_of(tmp_path, metrics, kind="sklearn"))


def test_local_paths_stay_out_and_the_sample_is_owned_up_to(tmp_path):
    file = str(tmp_path / "my posts.csv")
    metrics = made_up_metrics(made_up_scored(), model=str(tmp_path / "encoder"), warnings=[f"{file} is small."])
    metrics["data"] |= {"name": file, "credit": f"Read from {file}.", "is_sample": True}
    card = card_of(tmp_path, metrics, arguments={"train_file": file})
    assert str(tmp_path) not in card
    assert "# encoder on my posts.csv" in card
    assert "bundled sample" in card


def test_labels_stay_text(tmp_path):
    scored = made_up_scored()
    scored.labels = ["<b>a|b</b>", "severe_toxic"]
    card = card_of(tmp_path, made_up_metrics(scored))
    assert r"| \<b\>a\|b\</b\> |" in card
    assert "| severe_toxic |" in card


@pytest.mark.parametrize(
    ("validation", "test", "verdict"),
    [
        (0.8, 0.8, "could NOT be reached on validation data. At the nearest threshold, HOF has precision 0.800"),
        (0.9, 0.85, "NOT on test data, where HOF has precision 0.850"),
        (0.9, 0.95, "held on test data"),
    ],
)
def test_card_report_and_summary_say_what_became_of_the_operating_point(validation, test, verdict, tmp_path):
    scored, point = made_up_scored(), operating_point(validation, test)
    metrics = made_up_metrics(scored, operating_point=point, train={})
    write_report(tmp_path, metrics, scored)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    terminal = summarize(metrics["test"], point)
    assert all(verdict in text for text in (card_of(tmp_path, metrics), report, terminal))


def test_a_card_can_be_pointed_at_the_hub_and_then_elsewhere(tmp_path):
    card = point_card_at(point_card_at(card_of(tmp_path, made_up_metrics(made_up_scored())), "me/old"), "me/new")
    assert re.findall("source = .*", card) == ['source = "me/new"']


AUDIT = "Measured by `hftools audit`. {}\n\n**Swaps.** None.\n\n| Cases |\n| --- |"


def test_an_audit_is_replaced_and_the_users_own_text_around_it_is_not(tmp_path):
    card = tmp_path / "README.md"
    before, after = b"# D\xe9tecteur\r\n\r\n## Audit\r\n\r\nBy our lawyers.\n\n", b"\n**Note.** Ask Ada.\n"
    card.write_bytes(before)
    card.chmod(0o600)
    set_audit_section(tmp_path, AUDIT.format("old"))
    card.write_bytes(card.read_bytes() + after)
    set_audit_section(tmp_path, AUDIT.format(r"new \1"))
    section = "## Audit\n\n" + AUDIT.format(r"new \1") + "\n\n<!-- end of audit -->\n"
    assert card.read_bytes() == before + section.encode() + after
    assert card.stat().st_mode & 0o777 == 0o600


def test_an_older_audit_without_an_end_mark_is_replaced(tmp_path):
    (tmp_path / "README.md").write_text(f"# Model\n\n## Audit\n\n{AUDIT.format('old')}\n\nAsk Ada.\n")
    set_audit_section(tmp_path, AUDIT.format("new"))
    expected = f"# Model\n\n## Audit\n\n{AUDIT.format('new')}\n\n<!-- end of audit -->\n\nAsk Ada.\n"
    assert (tmp_path / "README.md").read_text() == expected


def test_an_export_of_a_hub_model_credits_it(tmp_path):
    write_export_card(tmp_path, "ada/detector", "It agrees.", fp32=False, thresholds={})
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.base_model == "ada/detector"
    assert "(https://huggingface.co/ada/detector)" in card.text


def test_an_export_takes_any_card_that_its_original_has(tmp_path):
    (tmp_path / "original").mkdir()
    (tmp_path / "original/README.md").write_bytes("# Détecteur\n\nBy Ada.\n\n## Scores\n\n0.9\n".encode("cp1252"))
    write_export_card(tmp_path, str(tmp_path / "original"), "It agrees.", fp32=False, thresholds={})
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "By Ada." in card and "0.9" not in card


def test_each_source_of_a_mix_has_its_credit_terms_and_scores_and_an_export_keeps_the_credit(tmp_path):
    _, metrics = made_up_mix(480)
    card = card_of(tmp_path, metrics)
    (tmp_path / "export").mkdir()
    write_export_card(tmp_path / "export", str(tmp_path), "It agrees.", fp32=False, thresholds={})
    export = (tmp_path / "export/README.md").read_text(encoding="utf-8")
    for source in metrics["data"]["sources"]:
        scores, credit = re.findall(rf"^\| {source['name']} \|.*", card, re.MULTILINE)
        assert f"{metrics['test']['by_source'][source['name']]['macro_f1']:.3f}" in scores
        assert credit.endswith(f"| {source['credit']} | {source['terms']} |")
        assert credit in export and scores not in export
    assert metrics["data"]["weak_labels"] in card
