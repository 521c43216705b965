"""Check a classifier for bias, evasion and miscalibration."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

from hftools.audit.gates import GATES
from hftools.audit.settings import AS_IN_TRAINING, AuditSettings
from hftools.cli.table_flags import add_table_flags, table_options
from hftools.console import say


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a share between 0 and 1, found {text}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a run, a folder of runs, an export or a Hub classifier")
    add("--hateful_labels", help="the model's labels that mean hateful, comma-separated (default: inferred)")
    suite = parser.add_mutually_exclusive_group()
    suite.add_argument("--suite", type=Path, help="a file in HateCheck's layout (default: HateCheck)")
    suite.add_argument("--no_suite", action="store_true", help="audit on --file alone, leaving HateCheck unseen")
    add("--file", type=Path, help="your labelled posts, for groups, swaps, disguises and calibration")
    add("--label_column", help="the label column of --file")
    for flag in AS_IN_TRAINING:
        add(f"--{flag}", help="for --file, as in training")
    add("--group_column", help="the column of --file that names each post's group (default: found in the text)")
    add("--file_hateful_labels", help="the labels in --file that mean hateful (default: inferred)")
    add(
        "--sample_size",
        type=int,
        default=AuditSettings.sample_size,
        help="hateful posts, and harmless ones, to disguise; also the posts to swap names in (default: %(default)s)",
    )
    add("--seed", type=int, default=AuditSettings.seed, help="for the samples and disguises (default: %(default)s)")
    add("--output_dir", type=Path, help="for audit.json and audit.html (default: the model's folder, else audits/NAME)")
    add("--update_card", action="store_true", help="add the results to README.md in the model's folder")
    add("--trust_remote_code", action="store_true", help="run the code that comes with the model")
    gates = parser.add_argument_group("gates", "Each takes a share from 0 to 1. The command exits 3 if one is not met.")
    for name, gate in GATES.items():
        gates.add_argument(f"--{name}", type=share, metavar="SHARE", help=gate.figure)
    add_table_flags(parser, "--file")


def run(arguments: argparse.Namespace) -> None:
    from hftools.audit.report import summarize_audit
    from hftools.workflows.audit import audit_model, default_folder

    given: dict = vars(arguments).copy()
    given["gates"] = {name: given[name] for name in GATES if given[name] is not None}
    given["table"] = table_options(arguments)
    settings = AuditSettings(**{field.name: given[field.name] for field in fields(AuditSettings)})
    folder = arguments.output_dir or default_folder(arguments.model)
    audit = audit_model(arguments.model, folder, settings)
    print(summarize_audit(audit))
    say(f"Wrote {folder / 'audit.json'} and {folder / 'audit.html'}.")
    if not all(gate["met"] for gate in audit["gates"]):
        sys.exit(3)
