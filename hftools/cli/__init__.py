"""Argument parsing and printing. Each command is a module that imports its libraries only when it runs."""

import argparse
from importlib import import_module

from hftools.console import quiet_libraries
from hftools.errors import exit_on_user_error
from hftools.models.memory import keep_freed_memory

COMMANDS = [
    *("train", "predict", "evaluate", "audit", "compare", "review"),
    *("suggest", "calibrate", "push", "export", "distill", "serve"),
]


class PrintVersion(argparse.Action):
    """argparse's own action needs the version beforehand, and looking it up would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("hftools", import_module("importlib.metadata").version("hftools"))
        parser.exit()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="hftools", description="Train, check and run hate-speech detectors.")
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        command = import_module(f"hftools.cli.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    quiet_libraries()
    keep_freed_memory()
    with exit_on_user_error():
        arguments.run(arguments)
