"""Charts, each returned as an `<img>` that holds its own picture."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, cast

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator

from hftools.evaluation.reliability import reliability_bins

COLOURS = ["#2b62b8", "#d98a1f", "#1f8a70", "#c2414b", "#7d5bb5", "#5d6878", "#c767a5", "#3aa6c9"]
UNIT_RANGE = (-0.02, 1.02)
MAX_CURVE_POINTS = 200
MAX_LEGEND_INSIDE = 3
STYLE: dict = {
    # The browser draws the text, so labels in any script come out right and a `$` is not mathematics.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "hftools",
    "font.size": 10,
    "axes.prop_cycle": f"cycler(linestyle=['-', '--', ':']) * cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b8c0cc",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.titley": 1.02,
    "grid.color": "#eceff3",
    "xtick.color": "#5d6878",
    "ytick.color": "#5d6878",
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
}

Curves = dict[str, tuple[Sequence[float], Sequence[float]]]


def chart[**P](draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, Markup]:
    """Turn a function that draws on axes into one that returns the picture."""

    @wraps(draw)
    def picture(*args: P.args, **kwargs: P.kwargs) -> Markup:
        svg = io.BytesIO()
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure = Figure(figsize=(3.9, 3.3))
            # Fixed margins: an automatic layout would draw every chart twice.
            axes = figure.add_axes((0.17, 0.14, 0.77, 0.76))
            draw(axes, *args, **kwargs)
            figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
        source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
        return Markup('<img alt="{}" src="{}">').format(axes.get_title("left"), source)

    return picture


def _draw_curves(axes: Axes, curves: Curves) -> None:
    lines = []
    for x, y in curves.values():
        shown = np.linspace(0, len(x) - 1, min(len(x), MAX_CURVE_POINTS)).astype(int)
        lines += axes.plot(np.take(x, shown), np.take(y, shown), marker="o" if len(x) <= 20 else "", markersize=3.5)
    if len(lines) <= MAX_LEGEND_INSIDE:
        axes.legend(lines, list(curves), framealpha=0)
        return
    # A longer legend would hide the curves, so the figure grows to hold it underneath.
    figure, (left, bottom, width, height) = cast(Figure, axes.figure), axes.get_position().bounds
    kept = figure.get_figheight() / (figure.get_figheight() + 0.1 + 0.2 * math.ceil(len(lines) / 2))
    figure.set_figheight(figure.get_figheight() / kept)
    axes.set_position((left, 1 - (1 - bottom) * kept, width, height * kept))
    figure.legend(lines, list(curves), loc="lower center", ncols=2, frameon=False)


@chart
def training_plot(axes: Axes, title: str, curves: Curves) -> None:
    _draw_curves(axes, curves)
    axes.set(title=title, xlabel="Epoch")
    axes.locator_params(nbins=5)


@chart
def precision_recall_plot(axes: Axes, curves: Curves) -> None:
    _draw_curves(axes, curves)
    axes.set(title="Precision against recall", xlabel="Recall", ylabel="Precision", xlim=UNIT_RANGE, ylim=UNIT_RANGE)


@chart
def reliability_plot(axes: Axes, probabilities: np.ndarray, correct: np.ndarray) -> None:
    """Dots on the diagonal are well calibrated; a dot's area grows with its share of the posts."""
    stated, observed, counts = reliability_bins(probabilities, correct)
    axes.plot([0, 1], [0, 1], color="#b8c0cc", linestyle="--", linewidth=1)
    axes.plot(stated, observed, color=COLOURS[0], linewidth=1)
    axes.scatter(stated, observed, s=12 + 220 * counts / counts.sum(), color=COLOURS[0], zorder=3, clip_on=False)
    axes.set(title="Reliability", xlabel="Stated probability", ylabel="Share that was true")
    axes.set(xlim=UNIT_RANGE, ylim=UNIT_RANGE)


@chart
def bar_plot(axes: Axes, title: str, bars: dict[str, tuple[float, float]], value_format: str = "{:.3f}") -> None:
    """One bar for each name's (value, spread), with the name above it so that long ones fit."""
    values, spreads = np.array(list(bars.values())).T
    height = 0.5 + 0.42 * len(bars)
    axes.figure.set_figheight(height)  # type: ignore[union-attr]
    axes.set_position((0.02, 0.02, 0.96, 1 - 0.4 / height))
    axes.barh(range(len(bars)), values, height=0.34, xerr=np.where(spreads > 0, spreads, np.nan), color=COLOURS[0])
    right = (values + spreads).max() * 1.02 or 1
    for row, (name, value) in enumerate(zip(bars, values, strict=True)):
        axes.text(0, row - 0.24, name, fontsize=9)
        axes.text(right, row - 0.24, value_format.format(value), fontsize=9, ha="right", weight="bold")
    axes.set(title=title, xlim=(0, right), ylim=(len(bars) - 0.6, -0.6))
    axes.set_axis_off()


@chart
def trade_off_plot(axes: Axes, score_name: str, points: list[tuple[float, float]]) -> None:
    """Each model's (posts per second, score), numbered in the order given."""
    speeds, scores = zip(*points, strict=True)
    axes.scatter(speeds, scores, s=170, color=COLOURS[0], edgecolor="white", zorder=3)
    for rank, point in enumerate(points, start=1):
        axes.text(*point, str(rank), color="white", fontsize=8, weight="bold", ha="center", va="center_baseline")
    axes.set(title=f"{score_name} against speed", xlabel="Posts scored per second", xscale="log")
    axes.set_xlim(10 ** np.floor(np.log10(min(speeds) / 1.2)), 10 ** np.ceil(np.log10(max(speeds) * 1.2)))
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.margins(y=0.15)
