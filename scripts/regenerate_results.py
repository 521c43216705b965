"""Train whatever is missing from the experiments, and rewrite docs/results.md from their metrics."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import getitem
from pathlib import Path
from statistics import mean, stdev

from experiments import TABLES, Experiment, Table

PAGE = Path(__file__).parent.parent / "docs/results.md"
INTRODUCTION = """# Results

`python scripts/regenerate_results.py` trains these runs and writes this page. Each row is
`hftools train COMMAND --model ROW` with default settings, on a CPU. Scores are on test data unless the column says
otherwise. With ± they are the mean and standard deviation of three seeds; without it, one seed. Settings were chosen on
validation data. GloVe is a 45,166-word subset of `glove.6B.100d`.

Test sets this small are noisy: a 95% interval is about ±0.03 macro F1 on OLID, and ±0.02 on Davidson and Toxic Spans.
[Moderation](moderation.md) has the audits, and [Speed](speed.md) the timings and the distilled models.
"""


def commands(table: Table, experiment: Experiment, runs: Path) -> dict[Path, list[str]]:
    """Each seed's folder and arguments."""
    words = f"{table.command} --model {experiment.flags}".split()
    name = "-".join(word.lstrip("-") for word in words[2:] if word != "--model")
    return {runs / f"{name}-seed{seed}": [*words, "--seed", str(seed)] for seed in range(42, 42 + experiment.seeds)}


def train(folder: Path, arguments: list[str]) -> None:
    command = [sys.executable, "-m", "hftools", "train", *arguments, "--use_cpu", "--output_dir", str(folder)]
    done = subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, capture_output=True, text=True)
    print(folder.name, done.stderr[-500:] if done.returncode else "done", flush=True)


def cell(values: list) -> str:
    if None in values:
        return "-"
    average = mean(values)
    text = f"{average:,.0f}" if average > 1 else f"{average:.3f}"
    if len(values) > 1 and average <= 1:
        text += f" ± {stdev(values):.3f}"
    return text


def section(table: Table, runs: Path) -> str:
    rows = [["Model", *table.columns, "Paper"]]
    rows.append(["---"] * len(rows[0]))
    for experiment in table.experiments:
        results = [json.loads((folder / "metrics.json").read_bytes()) for folder in commands(table, experiment, runs)]
        cells = [
            cell([reduce(getitem, path.split("/"), result) for result in results]) for path in table.columns.values()
        ]
        rows.append([f"`{experiment.flags}`", *cells, experiment.paper])
    if not any(experiment.paper for experiment in table.experiments):
        rows = [row[:-1] for row in rows]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"## {table.title}\n\n{table.about}\n\nCommand: `{table.command}`\n\n{lines}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/results"), help="where the runs are kept")
    parser.add_argument("--only", default="", help="train only the runs whose folder names match this pattern")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time, on one core each")
    flags = parser.parse_args()

    def missing() -> dict[Path, list[str]]:
        planned = (commands(table, experiment, flags.runs) for table in TABLES for experiment in table.experiments)
        return {
            folder: words
            for runs in planned
            for folder, words in runs.items()
            if not (folder / "metrics.json").exists()
        }

    chosen = {folder: words for folder, words in missing().items() if re.search(flags.only, folder.name)}
    with ThreadPoolExecutor(flags.jobs) as pool:
        list(pool.map(train, chosen, chosen.values()))
    if left := missing():
        sys.exit(f"{len(left)} runs are still missing, so {PAGE.name} is unchanged.")
    PAGE.write_text("\n".join([INTRODUCTION, *(section(table, flags.runs) for table in TABLES)]), encoding="utf-8")


if __name__ == "__main__":
    main()
