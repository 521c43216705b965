"""Score a classifier or tagger on a labelled file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.label_flags import add_labelled_file_flags, reading_of
from hftools.cli.outputs import refuse_overwriting
from hftools.console import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, a folder of runs, an export or a Hub id")
    parser.add_argument("file", metavar="FILE", type=Path, help="labelled posts, in any layout that training reads")
    parser.add_argument("--output", metavar="FILE.json", type=Path, help="also write every score as JSON")
    parser.add_argument("--trust_remote_code", action="store_true", help="run the code in the model's repository")
    add_labelled_file_flags(parser)


def run(arguments: Namespace) -> None:
    from hftools import load
    from hftools.reporting.summary import summarize
    from hftools.workflows.evaluation import evaluate_file, save_scores

    refuse_overwriting(arguments.output, arguments.file, arguments.labels_file)
    predictor = load(arguments.model, trust_remote_code=arguments.trust_remote_code)
    scores = evaluate_file(predictor, arguments.file, **reading_of(arguments))
    for note in scores["notes"]:
        say(note)
    print(summarize(scores))
    if arguments.output:
        save_scores(scores, arguments.output)
        say(f"Wrote {arguments.output}.")
