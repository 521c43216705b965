"""Argument parsing and printing. Each command is a module that imports its libraries only when it runs."""

import argparse
from importlib import import_module

from hftools.console import quiet_libraries
from hftools.errors import exit_on_user_error

COMMANDS = ["train", "predict", "evaluate", "audit", "compare", "review", "push", "export", "distill", "serve"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="hftools", description="Train, check and run hate-speech detectors.")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        command = import_module(f"hftools.cli.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    quiet_libraries()
    with exit_on_user_error():
        arguments.run(arguments)
