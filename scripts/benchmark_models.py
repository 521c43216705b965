"""Score and time classifiers on one labelled file, and plot their quality against their speed."""

import argparse
import inspect
from pathlib import Path

import matplotlib
from benchmark_inference import distinct, rate
from matplotlib.figure import Figure

import hftools
from hftools.console import quiet_libraries
from hftools.data.posts import read_posts
from hftools.reporting import plots
from hftools.reporting.summary import text_table
from hftools.workflows.evaluation import evaluate_file

SECONDS_EACH = 3


def speed_and_score(model: Path, file: Path) -> tuple[float, float]:
    predictor, texts = hftools.load(model), [post.text for post in read_posts(file)]
    score = evaluate_file(predictor, file)["macro_f1"]
    count = round(rate(predictor.predict, distinct(texts, 100)) * SECONDS_EACH)
    return rate(predictor.predict, distinct(texts, count)), score


def draw(points: list[tuple[float, float]], key: str, picture: Path) -> None:
    with matplotlib.rc_context(plots.STYLE):
        figure = Figure(figsize=(10, 5))
        # Unwrapped, it draws on our axes in place of a report's small ones.
        inspect.unwrap(plots.trade_off_plot)(figure.add_axes((0.06, 0.11, 0.54, 0.81)), "Macro F1", points)
        figure.text(0.63, 0.92, key, family="monospace", fontsize=9, va="top", linespacing=1.4)
        figure.savefig(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("models", type=Path, nargs="+", help="runs and exports, each shown by its folder's name")
    parser.add_argument("--output", type=Path, default=Path("docs/models.png"))
    flags = parser.parse_args()
    quiet_libraries()
    measured = {model.name: speed_and_score(model, flags.file) for model in flags.models}
    ranked = dict(sorted(measured.items(), key=lambda item: item[1][1], reverse=True))
    rows = [
        [f"{place:2}. {name}", f"{score:.3f}", f"{speed:,.0f}"]
        for place, (name, (speed, score)) in enumerate(ranked.items(), start=1)
    ]
    table = text_table([["", "Macro F1", "Posts/s"], *rows])
    draw(list(ranked.values()), table, flags.output)
    print(table)


if __name__ == "__main__":
    main()
