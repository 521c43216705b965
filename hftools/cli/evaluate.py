"""Score a classifier or tagger on a labelled file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hftools.cli.outputs import refuse_overwriting
from hftools.cli.table_flags import add_table_flags, table_options
from hftools.console import say

AS_IN_TRAINING = ("blank_labels", "unknown_values", "min_votes", "annotator_columns", "majority_vote")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, a folder of runs, an export or a Hub id")
    parser.add_argument("file", metavar="FILE", type=Path, help="labelled posts, in any layout that training reads")
    parser.add_argument("--output", metavar="FILE.json", type=Path, help="also write every score as JSON")
    parser.add_argument("--labels_file", type=Path, help="labels by id, when FILE has none")
    parser.add_argument("--label_map", help='the file\'s labels as the model names them: "HOF=hate,NOT=nothate"')
    parser.add_argument("--label_column", help="comma-separated for a multi-label model")
    for flag in AS_IN_TRAINING:
        parser.add_argument(f"--{flag}", help="as in training")
    parser.add_argument("--trust_remote_code", action="store_true", help="run the code in the model's repository")
    add_table_flags(parser)


def run(arguments: Namespace) -> None:
    from hftools import load
    from hftools.reporting.summary import summarize
    from hftools.workflows.evaluation import evaluate_file, save_scores

    refuse_overwriting(arguments.output, arguments.file, arguments.labels_file)
    predictor = load(arguments.model, trust_remote_code=arguments.trust_remote_code)
    reading = {flag: getattr(arguments, flag) for flag in ("labels_file", "label_map", "label_column", *AS_IN_TRAINING)}
    scores = evaluate_file(predictor, arguments.file, options=table_options(arguments), **reading)
    for note in scores["notes"]:
        say(note)
    print(summarize(scores))
    if arguments.output:
        save_scores(scores, arguments.output)
        say(f"Wrote {arguments.output}.")
