"""The bundled sample as a shared task's files: labelled training posts, and test posts whose labels come apart."""

import csv

from tests.tiny import sample_rows

KINDS = {"hate": "HATE", "offensive": "OFFN", "neither": "NONE"}
TEST_POSTS = 60


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_contest(folder):
    rows = [(row["id"], row["text"], row["task_1"], KINDS[row["class"]]) for row in sample_rows()]
    train, test = rows[TEST_POSTS:], rows[:TEST_POSTS]
    write_csv(folder / "train.csv", ["_id", "text", "task_1", "task_2"], train)
    write_csv(folder / "test.csv", ["_id", "text"], [row[:2] for row in test])
    write_csv(folder / "test_labels.csv", ["id", "label"], [(row[0], row[2]) for row in test])
    return ["--train_file", folder / "train.csv", "--test_file", folder / "test.csv"]


def column(path, name):
    with path.open(newline="", encoding="utf-8") as file:
        return [row[name] for row in csv.DictReader(file)]
