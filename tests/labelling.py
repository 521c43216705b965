"""Play the person who labels: the bundled sample knows each post's label."""

import csv
from pathlib import Path

from tests.tiny import sample_rows


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_posts(path, rows, labelled=True):
    return write_csv(path, [{"text": row["text"]} | ({"label": row["task_1"]} if labelled else {}) for row in rows])


def fill_in(path, share):
    """Label the first rows of a file of suggestions, and return them."""
    rows, labels = read_csv(path), {row["text"].lstrip("'"): row["task_1"] for row in sample_rows()}
    done = rows[: round(share * len(rows))]
    for row in done:
        row["label"] = labels[row["text"].lstrip("'")]
    write_csv(path, rows)
    return done
