import pytest

from tests.contest import column, write_contest
from tests.runs import train


@pytest.fixture(scope="module")
def task1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task1")
    files = write_contest(folder)
    train("hasoc_task1", folder / "run", *files, "--model", "tfidf-forest")
    return folder / "run", files


@pytest.mark.parametrize(("flags", "labels"), [([], ["HATE", "NONE", "OFFN"]), (["--abusive_only"], ["HATE", "OFFN"])])
def test_task_2_never_contradicts_task_1(flags, labels, task1, tmp_path):
    run, files = task1
    metrics = train("hasoc_task2", tmp_path, *files, "--model", "tfidf-knn", "--task1_model", run, *flags)
    assert metrics["labels"] == labels
    pairs = zip(column(run / "submission.csv", "label"), column(tmp_path / "submission.csv", "label"), strict=True)
    assert set(pairs) == {("NOT", "NONE"), ("HOF", "HATE"), ("HOF", "OFFN")}


def test_flags_that_cannot_apply_are_refused(task1, tmp_path):
    with pytest.raises(SystemExit, match="needs a --test_file without labels"):
        train("hasoc_task2", tmp_path, "--model", "tfidf-knn", "--task1_model", task1[0])
    with pytest.raises(SystemExit, match="two or more kinds of abuse"):
        train("hasoc_task1", tmp_path, "--model", "tfidf-knn", "--abusive_only")
