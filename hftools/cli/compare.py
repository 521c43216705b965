"""Compare runs by score, size and speed, and test whether the best is really better."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.outputs import refuse_overwriting
from hftools.console import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help="a run's folder, or a folder of runs")
    parser.add_argument("--output", metavar="FILE.html", type=Path, help="also write a page with charts")


def run(arguments: Namespace) -> None:
    from hftools.workflows.comparison import compare

    refuse_overwriting(arguments.output)
    print(compare(arguments.runs, arguments.output))
    if arguments.output:
        say(f"Wrote {arguments.output}.")
