"""How often operating points hold on fresh posts, by resampling a classifier run's scores on its test posts."""

import argparse
from itertools import product
from pathlib import Path

from hftools.evaluation.operating_points import parse_operating_point
from hftools.evaluation.saved_runs import find_runs
from hftools.evaluation.tallies import label_columns
from hftools.evaluation.threshold_trials import run_trials
from hftools.reporting.summary import text_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--requests", nargs="+", default=["precision 0.8", "recall 90%", "1% false positives"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 300, 1000, 3000])
    parser.add_argument("--trials", type=int, default=2000)
    flags = parser.parse_args()
    scored = find_runs([flags.run])[0].scored
    columns = dict(zip(scored.labels, label_columns(scored.probabilities, scored.gold), strict=True))
    rows = [["Request", "Label", "Posts", "Had a margin", "Held with one", "Held without", "Recall"]]
    for request, size in product(flags.requests, flags.sizes):
        goal = parse_operating_point(request)
        for label in goal.chosen_labels(scored.labels, scored.task):
            had_margin, held, recall = run_trials(goal, *columns[label], size, flags.trials)
            shares = (had_margin, held[had_margin], held[~had_margin], recall)
            rows.append([request, label, f"{size:,}", *(f"{one.mean():.0%}" if len(one) else "-" for one in shares)])
    print(text_table(rows))


if __name__ == "__main__":
    main()
