"""Write an int8 copy of a model that runs on ONNX Runtime, without torch."""

import argparse
from pathlib import Path

from hftools.cli.table_flags import add_table_flags, table_options
from hftools.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, or a Hub classifier or tagger")
    parser.add_argument("output", metavar="OUT", type=Path, help="a new folder")
    parser.add_argument("--check_file", type=Path, help="posts like yours to check the export on (default: the sample)")
    parser.add_argument("--fp32", action="store_true", help="keep full precision, for a model that int8 harms")
    parser.add_argument("--screen", metavar="STUDENT", help="a student that clears plainly harmless posts first")
    parser.add_argument(
        "--screen_level",
        type=float,
        help="it clears a post whose scores are under this share of each threshold (default: 0.1)",
    )
    parser.add_argument("--trust_remote_code", action="store_true", help="run code that comes with a Hub model")
    add_table_flags(parser, "--check_file")


def run(arguments: argparse.Namespace) -> None:
    from hftools.inference.screening import DEFAULT_LEVEL
    from hftools.workflows.export import export_model, posts_to_check

    level = DEFAULT_LEVEL if arguments.screen_level is None else arguments.screen_level
    if not 0 < level <= 1 or not (arguments.screen or arguments.screen_level is None):
        raise UserError("--screen_level must be above 0 and at most 1, and needs a --screen.")
    texts = posts_to_check(arguments.check_file, table_options(arguments))
    check = export_model(
        arguments.model, arguments.output, texts, arguments.fp32, arguments.trust_remote_code, arguments.screen, level
    )
    print(f"Exported to {arguments.output}. {check}")
