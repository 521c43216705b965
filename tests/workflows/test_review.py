import csv
import json

import pytest

from hftools.cli import main
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.workflows.review import review
from tests.data.tables import labelled_rows, write_csv
from tests.made_up_runs import made_up_scored, save_made_up_run
from tests.runs import train


def write_posts(path, ids, texts):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *zip(ids, texts, strict=True)])
    return path


def cross_validated(folder, task=Task.SINGLE_LABEL):
    """Two folds of fifty posts, in each of which the fourth label is wrong; ten more posts are in no fold."""
    for start in (0, 50):
        scored = made_up_scored(task, range(start, start + 50), skill=12)
        if task is not Task.TAGGING:
            scored.gold[3] ^= 1
        save_made_up_run(folder / "runs" / str(start), scored)
    posts = made_up_scored(task, range(110))
    return folder / "runs", write_posts(folder / "posts.csv", posts.ids, posts.texts)


@pytest.mark.parametrize("task", [Task.SINGLE_LABEL, Task.MULTI_LABEL])
def test_planted_errors_are_listed_with_their_posts(task, tmp_path):
    account = review(*cross_validated(tmp_path, task), tmp_path / "doubts.jsonl", top=10)
    rows = [json.loads(line) for line in (tmp_path / "doubts.jsonl").read_text().splitlines()]
    assert {row["text"] for row in rows} == {"you dimwit number 3", "you friend number 53"}
    assert all(row["given_label"] != row["prediction"] for row in rows)
    assert rows[0]["given_label_probability"] <= rows[1]["given_label_probability"] < 0.1
    assert "2 of the 100 labels" in account
    assert "10 rows were in no fold" in account


def test_the_command_writes_the_top_rows_to_a_spreadsheet(tmp_path):
    runs, file = cross_validated(tmp_path)
    main(["review", str(runs), str(file), "--output", str(tmp_path / "doubts.csv"), "--top", "1"])
    [row] = csv.DictReader((tmp_path / "doubts.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["given_label"], row["prediction"]} == {"HOF", "NOT"}


def test_another_file_with_the_same_ids_is_refused(tmp_path):
    runs, _ = cross_validated(tmp_path)
    other = write_posts(tmp_path / "other.csv", range(100), [f"another post {number}" for number in range(100)])
    with pytest.raises(UserError, match="only 0 of the 100 rows"):
        review(runs, other, None, top=10)


def test_one_run_a_tagger_and_overwriting_the_data_are_refused(tmp_path):
    runs, file = cross_validated(tmp_path / "classifier")
    with pytest.raises(UserError, match="--folds"):
        review(runs / "0", file, None, top=10)
    with pytest.raises(SystemExit, match="replace the input"):
        main(["review", str(runs), str(file), "--output", str(file)])
    with pytest.raises(UserError, match="tagger"):
        review(*cross_validated(tmp_path / "spans", Task.TAGGING), None, top=10)


def test_each_file_of_a_run_on_several_can_be_reviewed(tmp_path):
    files = []
    for name, count in (("few", 20), ("many", 60)):
        files.append(write_csv(tmp_path / f"{name}.csv", [("id", "text", "label"), *labelled_rows(count, topic=name)]))
    flags = ["--model", "tfidf-lr", "--folds", 2, "--train_file", files[0], "--train_file", files[1]]
    train("hasoc_task1", tmp_path / "runs", *flags)
    assert "of the 20 labels" in review(tmp_path / "runs", files[0], None, top=1)
    assert "of the 60 labels" in review(tmp_path / "runs", files[1], None, top=1)


def test_an_output_that_is_no_table_is_refused_with_the_names_that_work(tmp_path):
    with pytest.raises(UserError, match=r"Name the output \.jsonl, \.csv, \.tsv or \.parquet\.$"):
        review(*cross_validated(tmp_path), tmp_path / "doubts.html", top=10)
