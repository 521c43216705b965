"""Upload a run's model, tokenizer and card to the Hugging Face Hub."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", type=Path, help="a finished run, or an export")
    parser.add_argument("repo", metavar="REPO", help="the repository, as user/name")
    parser.add_argument("--public", action="store_true", help="let anyone see it; without this it is private")
    parser.add_argument("--revision", metavar="BRANCH", help="upload to this branch, leaving main as it is")


def run(arguments: argparse.Namespace) -> None:
    from hftools.workflows.hub import push

    print(push(arguments.folder, arguments.repo, private=not arguments.public, revision=arguments.revision))
