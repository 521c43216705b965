"""Label the posts in a file, or mark their hateful spans."""

import argparse
import os
import re
import sys
from collections import deque
from pathlib import Path
from typing import Any

from hftools.cli.outputs import refuse_overwriting
from hftools.cli.table_flags import add_table_flags, table_options
from hftools.console import is_main_process, say
from hftools.data.writers import FORMATS, output_format
from hftools.errors import UserError

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, a folder of runs, an export or a Hub id")
    parser.add_argument("file", metavar="FILE", type=Path, help="the posts; - reads one a line from standard input")
    parser.add_argument("--output", type=Path, help="where to write (default: standard output)")
    parser.add_argument("--format", choices=FORMATS, help="default: by the output's suffix, or jsonl")
    parser.add_argument("--highlight", action="store_true", help="taggers: print each post with its spans marked")
    parser.add_argument("--mask", action="store_true", help="taggers: add masked_text, with * over each span")
    parser.add_argument("--fp32", action="store_true", help="run a checkpoint in full precision, which is slower")
    parser.add_argument("--trust_remote_code", action="store_true", help="run code that comes with a Hub model")
    add_table_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from hftools.data.posts import read_posts
    from hftools.data.writers import write_predictions
    from hftools.inference.loading import load
    from hftools.inference.predictors import Classifier
    from hftools.workflows.prediction import across_processes, mask_spans, predict_posts

    refuse_overwriting(arguments.output, arguments.file)
    if arguments.highlight and (arguments.output or arguments.format):
        raise UserError("--highlight prints to the terminal. It cannot go with --output or --format.")
    is_submission = output_format(arguments.output, arguments.format) == "hasoc"
    if os.environ.keys() & {"ACCELERATE_USE_CPU", "WORLD_SIZE"}:
        from hftools.training.processes import ensure_processes

        ensure_processes(use_gpus=os.environ.get("ACCELERATE_USE_CPU") != "True")
    posts = read_posts(arguments.file, table_options(arguments), need_ids=is_submission, tell=say)
    predictor = load(arguments.model, arguments.trust_remote_code, fp32=arguments.fp32)
    if (arguments.highlight or arguments.mask) and isinstance(predictor, Classifier) and not predictor.tagger:
        raise UserError(f"--highlight and --mask need a tagger, but {arguments.model} is a classifier without one.")
    results = predict_posts(across_processes(predictor), posts)
    if arguments.mask:
        results = ((post, row | {"masked_text": mask_spans(post.text, row["spans"])}) for post, row in results)

    if not is_main_process():
        deque(results, maxlen=0)
    elif arguments.highlight:
        for post, row in results:
            print(highlight(row.get("masked_text", post.text), row["spans"], sys.stdout.isatty()))
    else:
        count = write_predictions(results, arguments.output, arguments.format)
        if arguments.output:
            say(f"Wrote {count:,} rows to {arguments.output}.")


def highlight(text: str, spans: list[dict[str, Any]], colour: bool) -> str:
    """One line, with spans in red or in brackets. A post's own control characters never reach the terminal."""
    opening, closing = ("\x1b[1;31m", "\x1b[0m") if colour else ("[[", "]]")
    text = CONTROL_CHARACTERS.sub(" ", text)
    pieces, done = [], 0
    for span in spans:
        start = max(span["start"], done)
        pieces += [text[done:start], opening, text[start : span["end"]], closing]
        done = span["end"]
    return "".join(pieces) + text[done:]
