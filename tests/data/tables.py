"""Small files for the tests of the data package."""

import csv
import json


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_jsonl(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def write_text(path, text):
    path.write_bytes(text.encode())
    return path


def labelled_rows(count=40, labels=("HOF", "NOT"), topic="post"):
    """Rows of an id, a distinct text and a label."""
    return [(f"{topic}{n}", f"{topic} number {n} here", labels[n % len(labels)]) for n in range(count)]
