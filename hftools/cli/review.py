"""List the rows most likely to be mislabelled, from the runs of a cross-validation."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.outputs import refuse_overwriting
from hftools.cli.table_flags import add_table_flags, table_options
from hftools.console import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUNS_FOLDER", type=Path, help="the --output_dir of a command with --folds")
    parser.add_argument("file", metavar="FILE", type=Path, help="a file that those runs were trained on")
    parser.add_argument("--output", type=Path, help="a CSV, TSV, JSON Lines or Parquet file (default: print)")
    parser.add_argument("--top", metavar="N", type=int, default=100, help="how many rows to list (default: 100)")
    add_table_flags(parser)


def run(arguments: Namespace) -> None:
    from hftools.workflows.review import review

    refuse_overwriting(arguments.output, arguments.file)
    say(review(arguments.runs, arguments.file, arguments.output, arguments.top, table_options(arguments)))
