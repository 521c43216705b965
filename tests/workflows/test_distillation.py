import json
import shutil

import numpy as np
import pytest

import hftools
from hftools.cli import main
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.duplicates import digest, duplicate_key
from hftools.data.history import hashes
from hftools.data.schema import Task
from hftools.evaluation.scoring import PREDICTIONS_FILE, Scored
from hftools.workflows import distillation
from hftools.workflows.ancestry import history_of
from hftools.workflows.hub import shared_files
from tests.data.tables import labelled_rows, write_csv
from tests.runs import metrics_of, train
from tests.tiny import sample_rows, save_tiny_model

TEACHER_FLAGS = "--learning_rate 5e-3 --num_train_epochs 6 --frozen_layers 0"
STUDENT_FLAGS = "--fragments 1500 --num_train_epochs 4 --eval_strategy no"


def test_the_student_learns_the_teachers_scores_and_sees_no_held_out_post(tiny_encoder, tmp_path, monkeypatch):
    teacher, student, everything = tmp_path / "teacher", tmp_path / "student", tmp_path / "all.json"
    train("hasoc_task1", teacher, "--model", tiny_encoder, *TEACHER_FLAGS.split())
    everything.write_text(json.dumps([{"text": row["text"]} for row in sample_rows()]))
    taught, lessons = [], distillation.texts_to_label
    monkeypatch.setattr(distillation, "texts_to_label", lambda *arguments: taught.extend(lessons(*arguments)) or taught)
    flags = ["--unlabelled_file", str(everything), *STUDENT_FLAGS.split()]
    main(["distill", str(teacher), "--output_dir", str(student), *flags])

    splits = load_corpus(DataArguments(), Task.SINGLE_LABEL).splits
    held_out = splits["test"]["text"][:] + splits["validation"]["text"][:]
    assert not set(map(duplicate_key, held_out)) & set(map(duplicate_key, taught))
    scores = [hftools.load(model).probabilities(splits["train"]["text"][:])[:, 0] for model in (teacher, student)]
    assert np.corrcoef(scores)[0, 1] > 0.5


def test_a_student_learns_the_spans_that_its_teacher_marks(tiny_encoder, tmp_path, monkeypatch):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    train("hate_spans", teacher, "--model", tiny_encoder, *TEACHER_FLAGS.split())
    lessons, trainer = [], distillation.HateTrainer
    monkeypatch.setattr(distillation, "HateTrainer", lambda *given, **more: lessons.extend(given[2]) or trainer(*given))
    main(["distill", str(teacher), "--output_dir", str(student), *STUDENT_FLAGS.split()])

    def marked(model):
        rows = hftools.load(model).predict(lesson["text"] for lesson in lessons)
        return {(post, span["start"], span["end"]) for post, row in enumerate(rows) for span in row["spans"]}

    taught = {(post, span["start"], span["end"]) for post, row in enumerate(lessons) for span in row["spans"]}
    assert taught == marked(teacher)
    assert len(taught & marked(student)) > len(taught) / 3


def test_a_student_keeps_its_teachers_cleaning_hardening_tagger_and_audit(tiny_encoder, tiny_tagger, tmp_path):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    train("moderation", teacher, "--model", tiny_encoder, "--num_train_epochs", 1, "--squeeze_letters", "false")
    shutil.copytree(tiny_tagger, teacher / "spans")
    main(["distill", str(teacher), "--output_dir", str(student), "--fragments", "10", "--num_train_epochs", "1"])

    metrics = metrics_of(student)
    assert metrics["cleaning"] == metrics_of(teacher)["cleaning"]
    assert any("disguise" in note for note in metrics["data"]["notes"])
    assert hftools.load(student).tagger
    assert (student / "audit.json").is_file()


def test_a_teacher_with_other_labels_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(SystemExit, match="The teacher's labels are HOF, NOT"):
        main(["distill", str(tiny_encoder), "--label_column", "class", "--output_dir", str(tmp_path)])


def test_a_scikit_learn_student_is_refused(tiny_encoder, tmp_path):
    with pytest.raises(SystemExit, match="distill needs a neural model, but tfidf-knn"):
        main(["distill", str(tiny_encoder), "--model", "tfidf-knn", "--output_dir", str(tmp_path)])


def test_an_export_is_refused_as_a_teacher(tmp_path):
    (tmp_path / "export.json").touch()
    with pytest.raises(SystemExit, match="Expected a neural checkpoint"):
        main(["distill", str(tmp_path), "--output_dir", str(tmp_path / "student")])


def test_the_student_is_fitted_to_its_teachers_operating_point(tiny_encoder, tmp_path):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    train("hasoc_task1", teacher, "--model", tiny_encoder, "--operating_point", "recall 100%")
    command = ["distill", str(teacher), "--fragments", "10", "--max_steps", "2", "--output_dir"]
    main([*command, str(student)])
    point = metrics_of(student)["operating_point"]
    assert (point["request"], point["validation"]["HOF"]["recall"]) == ("recall 100%", 1)
    assert hftools.load(student).thresholds == point["thresholds"] != hftools.load(teacher).thresholds

    (teacher / "metrics.json").unlink()
    with pytest.raises(SystemExit, match="Pass --operating_point"):
        main([*command, str(tmp_path / "other")])


def test_a_student_is_not_tested_on_what_its_teacher_learnt_and_passes_that_on(tiny_encoder, tmp_path):
    teacher, student, header = tmp_path / "teacher", tmp_path / "student", ("id", "text", "label")
    first = write_csv(tmp_path / "first.csv", [header, *labelled_rows(100)])
    grown = write_csv(tmp_path / "grown.csv", [header, *labelled_rows(160)[10:]])
    more = write_csv(tmp_path / "more.csv", [("text",), ("what a silly idea",)])
    train("hasoc_task1", teacher, "--model", tiny_encoder, "--train_file", first, "--max_steps", 1)
    flags = f"--train_file {grown} --text_column grown.csv:text --unlabelled_file {more} --fragments 10 --max_steps 1"
    main(["distill", str(teacher), "--output_dir", str(student), *flags.split()])

    before, after = (history_of([str(run)], Task.SINGLE_LABEL) for run in (teacher, student))
    tested = Scored.load(student / PREDICTIONS_FILE).digests
    texts = [text for _, text, _ in labelled_rows(160) if digest(text) in tested]
    assert len(texts) == len(tested)
    assert not before.learnt & hashes(map(duplicate_key, texts))
    assert after.learnt >= before.learnt | hashes([duplicate_key("what a silly idea")])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model cnn --vectors missing.txt", "own vocabulary"),
        ("--stem", "own vocabulary"),
        ("--fragments -5", "least 0"),
    ],
)
def test_a_flag_that_a_student_cannot_use_is_refused(flags, message, tiny_encoder, tmp_path):
    with pytest.raises(SystemExit, match=message):
        main(["distill", str(tiny_encoder), "--output_dir", str(tmp_path), *flags.split()])


@pytest.fixture(scope="module")
def pair(tiny_encoder, tmp_path_factory):
    teacher, student = (tmp_path_factory.mktemp(name) for name in ("teacher", "student"))
    train("hasoc_task1", teacher, "--model", tiny_encoder, *TEACHER_FLAGS.split())
    main(["distill", str(teacher), "--output_dir", str(student), *STUDENT_FLAGS.split()])
    return teacher, student


def test_a_student_runs_on_its_onnx_copy_until_its_checkpoint_changes(pair, tmp_path):
    student, texts = shutil.copytree(pair[1], tmp_path / "student"), [row["text"] for row in sample_rows()]
    quick = hftools.load(student)
    config = json.loads((student / "config.json").read_bytes())
    (student / "config.json").write_text(json.dumps(config | {"decision_thresholds": {"HOF": 0.9}}))
    changed = hftools.load(student)
    assert [type(one.network.runtime).__name__ for one in (quick, changed)] == ["OnnxRuntime", "TorchRuntime"]
    assert changed.thresholds == {"HOF": 0.9}
    np.testing.assert_allclose(quick.probabilities(texts), changed.probabilities(texts), atol=1e-4)


def test_a_screened_export_leaves_every_flag_to_the_model(pair, tmp_path, monkeypatch):
    (teacher, student), texts = pair, [row["text"] for row in sample_rows()]
    command = ["export", str(teacher), str(tmp_path / "export"), "--screen", str(student), "--fp32"]
    monkeypatch.setattr("hftools.workflows.export.MAX_SCREENED_OUT", 1)
    main([*command, "--screen_level", "0.8"])
    both, own, students = (hftools.load(model).probabilities(texts)[:, 0] for model in (tmp_path / "export", *pair))
    cleared = students < 0.4
    assert 0 < cleared.mean() < 1
    np.testing.assert_allclose(both, np.where(cleared, students, own), atol=0.02)
    assert f"The screen clears {cleared.mean():.0%}" in (tmp_path / "export/README.md").read_text()
    assert "screen/model.onnx" in shared_files(tmp_path / "export")


def test_a_screen_that_clears_abuse_or_has_other_labels_is_refused(pair, tmp_path):
    command = ["export", str(pair[0]), str(tmp_path / "export"), "--fp32", "--screen"]
    train("hasoc_task1", tmp_path / "reversed", "--model", "bow-lr", "--label_map", "HOF=NOT,NOT=HOF")
    with pytest.raises(SystemExit, match="So nothing was written"):
        main([*command, str(tmp_path / "reversed"), "--screen_level", "1"])
    with pytest.raises(SystemExit, match="Expected a screen with the model's labels"):
        main([*command, str(save_tiny_model(tmp_path / "other", labels=("spam", "ham")))])
    assert not (tmp_path / "export").exists()
