"""Train a small, fast student on a classifier's scores or a tagger's spans."""

import argparse

from hftools.garbage import collector_paused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="the teacher: a run of a pretrained encoder, or a Hub classifier"
    )
    parser.add_argument(
        "flags",
        nargs=argparse.REMAINDER,
        help="--train_file, --unlabelled_file, --output_dir, ...; `MODEL --help` lists them",
    )


def run(arguments: argparse.Namespace) -> None:
    with collector_paused():
        from hftools.workflows.distillation import distill

    distill(arguments.model, arguments.flags)
