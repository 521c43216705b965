"""Time whole commands, start-up included, on files of growing size. The model is small, so the rest shows."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from hftools.data.known import known_file
from hftools.data.posts import read_posts
from hftools.reporting.summary import text_table

CLASSES = {"0": "hate", "1": "offensive", "2": "neither"}
SIZES = [1, 1000, 100_000]
API = "import csv, sys, hftools; hftools.load(sys.argv[1]).predict(row[0] for row in csv.reader(open(sys.argv[2])))"
TRAIN_API = (
    "import sys, hftools, pandas; posts = pandas.read_csv(sys.argv[1]); "
    "hftools.train('davidson', posts, model='tfidf-dnn', num_train_epochs=1, output_dir=sys.argv[2])"
)


def write_posts(path: Path, source: list[tuple[str, str]], count: int) -> Path:
    """Labelled posts, each made distinct by a few words from another."""
    random = Random(count)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for _ in range(count):
            (text, label), (other, _) = random.choices(source, k=2)
            writer.writerow([" ".join([text, *other.split()[-3:]]), label])
    return path


def measure(name: str, posts: int, *arguments: object) -> list[str]:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {arguments}")
    row = [name, f"{posts:,}", f"{time.perf_counter() - started:.2f}", f"{usage.ru_maxrss // 1024:,}"]
    print(*row, file=sys.stderr)
    return row


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    tweets = [(post.text, CLASSES[post.columns["class"]]) for post in read_posts(known_file("davidson", "train"))]
    comments = [(post.text, post.columns["toxic"]) for post in read_posts(known_file("jigsaw", "train"))]
    hftools = ["-m", "hftools"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = {
            size: write_posts(folder / f"{size}.csv", tweets, size) for size in [*SIZES, 25_000, 250_000, 1_000_000]
        }
        rows = [["Command", "Posts", "Seconds", "Peak MB"], measure("--help", 0, *hftools, "--help")]

        def train(name: str, size: int, file: Path, *flags: str) -> None:
            command = ["train", "davidson", "--model", "tfidf-dnn", "--num_train_epochs", 1, "--train_file", file]
            rows.append(measure(name, size, *hftools, *command, "--output_dir", folder / f"{name}{size}", *flags))

        for size in (1000, 25_000, 250_000):
            train("train", size, files[size])
        train("train, augmented", 25_000, files[25_000], "--augment", "synonym,swap,disguise")
        train("train, long comments", 160_000, write_posts(folder / "comments.csv", comments, 160_000))

        run, export = folder / "train25000", folder / "export"
        rows.append(measure("export", 0, *hftools, "export", run, export))
        for size in [*SIZES, 1_000_000]:
            rows.append(measure("predict", size, *hftools, "predict", run, files[size]))
            picks = ["--top", 500, "--output", folder / f"picks{size}.csv"]
            rows.append(measure("suggest", size, *hftools, "suggest", run, files[size], *picks))
        for size in SIZES:
            rows.append(measure("predict, exported", size, *hftools, "predict", export, files[size]))
            rows.append(measure("load().predict", size, "-c", API, run, files[size]))
            rows.append(measure("evaluate", size, *hftools, "evaluate", run, files[size]))
        for size in SIZES[1:]:
            rows.append(measure("audit", size, *hftools, "audit", run, "--no_suite", "--file", files[size]))
            calibrated = ["--output_dir", folder / f"calibrated{size}"]
            rows.append(measure("calibrate", size, *hftools, "calibrate", run, files[size], *calibrated))
            rows.append(measure("hftools.train", size, "-c", TRAIN_API, files[size], folder / f"api{size}"))
            train("train, three trials", size, files[size], "--trials", "3")
            train("train, refit", size, files[size], "--refit")
            train("train, two folds", size, files[size], "--folds", "2")
            folds, doubts = folder / f"train, two folds{size}", folder / f"doubts{size}.csv"
            rows.append(measure("review", size, *hftools, "review", folds, files[size], "--output", doubts))
        for size in SIZES:
            rows.append(measure("predict, two folds", size, *hftools, "predict", folds, files[size]))
        rows.append(measure("compare", 5000, *hftools, "compare", run, folder / "train, augmented25000"))
    print(text_table(rows))


if __name__ == "__main__":
    main()
