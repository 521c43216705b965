"""Train a small, fast student on a classifier's scores or a tagger's spans."""

import argparse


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
    from hftools.workflows.distillation import distill

    distill(arguments.model, arguments.flags)
