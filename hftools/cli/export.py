"""Write an int8 copy of a model that runs on ONNX Runtime, without torch."""

import argparse
from pathlib import Path

from hftools.cli.table_flags import add_table_flags, table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, or a Hub classifier or tagger")
    parser.add_argument("output", metavar="OUT", type=Path, help="a new folder")
    parser.add_argument("--check_file", type=Path, help="posts like yours to check the export on (default: the sample)")
    parser.add_argument("--fp32", action="store_true", help="keep full precision, for a model that int8 harms")
    parser.add_argument("--trust_remote_code", action="store_true", help="run code that comes with a Hub model")
    add_table_flags(parser, "--check_file")


def run(arguments: argparse.Namespace) -> None:
    from hftools.workflows.export import export_model, posts_to_check

    texts = posts_to_check(arguments.check_file, table_options(arguments))
    check = export_model(arguments.model, arguments.output, texts, arguments.fp32, arguments.trust_remote_code)
    print(f"Exported to {arguments.output}. {check}")
