"""Refit a classifier's calibration and threshold on a labelled file, without training."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.label_flags import add_labelled_file_flags, reading_of
from hftools.console import say


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a run, an export or a Hub id")
    add("file", metavar="FILE", type=Path, help="labelled posts, drawn at random from those that it will judge")
    add("--output_dir", type=Path, required=True, help="a new folder for the calibrated copy")
    add(
        "--operating_point",
        metavar="REQUEST",
        help="'precision 0.95', 'recall 90%%', '1%% false positives' or none (default: the model's own)",
    )
    add("--trust_remote_code", action="store_true", help="run the code in the model's repository")
    add_labelled_file_flags(parser)


def run(arguments: Namespace) -> None:
    from hftools.reporting.summary import summarize
    from hftools.workflows.recalibration import calibrate

    places = arguments.model, arguments.file, arguments.output_dir
    metrics = calibrate(*places, arguments.operating_point, arguments.trust_remote_code, **reading_of(arguments))
    say("On the posts that it was fitted to:")
    print(summarize(metrics["validation"], metrics["operating_point"]))
    for warning in metrics["warnings"]:
        say(f"Warning: {warning}")
    say(f"The calibrated model is in {arguments.output_dir}.")
