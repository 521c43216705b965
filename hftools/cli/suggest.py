"""Pick the unlabelled posts that are most worth labelling."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.outputs import refuse_overwriting
from hftools.cli.table_flags import add_table_flags, table_options
from hftools.console import say

RANDOM_SHARE = 0.1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a classifier: a run, an export or a Hub id")
    add("file", metavar="FILE", type=Path, help="unlabelled posts, of any number")
    add("--output", type=Path, default=Path("to_label.csv"), help="a new file to label (default: %(default)s)")
    add("--top", metavar="N", type=int, default=200, help="how many posts to pick (default: %(default)s)")
    add(
        "--random_share",
        metavar="SHARE",
        type=float,
        default=RANDOM_SHARE,
        help="how many of them to draw at random, for validation and test (default: %(default)s)",
    )
    add("--seed", type=int, default=42, help="the seed of that draw")
    add("--exclude", metavar="FILE", type=Path, action="append", help="more posts to leave out; may be repeated")
    add("--trust_remote_code", action="store_true", help="run the code in the model's repository")
    add_table_flags(parser)


def run(arguments: Namespace) -> None:
    from hftools.workflows.suggestion import Suggesting, suggest

    refuse_overwriting(arguments.output, arguments.file)
    settings = Suggesting(
        arguments.top, arguments.random_share, arguments.seed, arguments.exclude or [], arguments.trust_remote_code
    )
    say(suggest(arguments.model, arguments.file, arguments.output, settings, table_options(arguments)))
