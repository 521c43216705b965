import json
import subprocess
import sys

import pytest

import hftools
from hftools.cli import main
from hftools.data.schema import Task
from hftools.evaluation.metrics import ClassificationMetric, SpanMetric
from tests.made_up_runs import char_f1, made_up_scored
from tests.tiny import save_tiny_model

TEXTS = ["you are an idiot", "have a lovely day", "what a stupid fool", "thanks for the help", "see you soon"]
GOLD = ["HOF", "NOT", "HOF", "NOT", "NOT"]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def test_a_classifier_is_scored_on_mapped_labels_from_another_file(tmp_path, capsys):
    model = save_tiny_model(tmp_path / "model")
    posts = write_lines(tmp_path / "posts.jsonl", [{"id": f"p{n}", "text": text} for n, text in enumerate(TEXTS)])
    names = {"HOF": "rude", "NOT": "fine"}
    labels = write_lines(tmp_path / "key.jsonl", [{"id": f"p{n}", "label": names[g]} for n, g in enumerate(GOLD)][::-1])
    flags = ["--labels_file", labels, "--label_map", "rude=HOF,fine=NOT", "--output", str(tmp_path / "scores.json")]
    main(["evaluate", str(model), posts, *flags])
    predicted = [row["prediction"] for row in hftools.load(model).predict(TEXTS)]
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["accuracy"] == pytest.approx(sum(map(str.__eq__, predicted, GOLD, strict=True)) / 5)
    assert scores["per_class"]["HOF"]["support"] == 2
    assert f"{scores['macro_f1']:.3f}" in capsys.readouterr().out


def test_a_tagger_is_scored_on_spans(tmp_path, capsys):
    model = save_tiny_model(tmp_path / "model", task=Task.TAGGING, labels=["HATE"])
    gold = [[{"start": 11, "end": 16, "label": "HATE"}], []]
    rows = [{"text": text, "spans": spans} for text, spans in zip(TEXTS, gold, strict=False)]
    main(["evaluate", str(model), write_lines(tmp_path / "posts.jsonl", rows)])
    expected = char_f1(gold, [row["spans"] for row in hftools.load(model).predict(TEXTS[:2])])
    assert capsys.readouterr().out.splitlines()[1].split()[:3] == ["Character", "F1", f"{expected:.3f}*"]


def test_the_scores_never_replace_the_data(tmp_path):
    posts = write_lines(tmp_path / "posts.json", [{"text": "hello", "label": "NOT"}])
    with pytest.raises(SystemExit, match="replace the input"):
        main(["evaluate", "any-model", posts, "--output", posts])


def test_an_export_is_scored_without_importing_torch(tiny_export, tmp_path):
    rows = [{"text": text, "label": label} for text, label in zip(TEXTS, GOLD, strict=True)]
    script = "import sys; from hftools.cli import main; main(); print({'torch', 'transformers'} & set(sys.modules))"
    command = [sys.executable, "-c", script, "evaluate", tiny_export, write_lines(tmp_path / "posts.jsonl", rows)]
    printed = subprocess.check_output(command, text=True)
    assert "Macro F1" in printed and printed.endswith("set()\n")


@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.MULTI_LABEL, Task.TAGGING])
def test_the_evaluate_metrics_give_a_runs_scores(task):
    scored = made_up_scored(task)
    if task.per_token:
        metric, more = SpanMetric(), {"texts": scored.texts}
    else:
        metric, more = ClassificationMetric(task, scored.labels), {"probabilities": scored.probabilities}
    assert metric.compute(predictions=scored.predicted, references=scored.gold, **more) == scored.measure()
