"""Export a model to ONNX, and keep the export only if it answers as the model does."""

import json
import warnings
from collections import deque
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from hftools.console import say
from hftools.data.posts import read_posts
from hftools.data.sources import SAMPLE
from hftools.errors import UserError
from hftools.files.atomic import atomic_folder, refuse_existing_folder
from hftools.files.options import TableOptions
from hftools.inference.loading import find_tagger, open_screen, refuse_unless_checkpoint
from hftools.inference.network import Network, Signature
from hftools.inference.onnx_copy import CHECKSUM_FILE, checksums
from hftools.inference.onnx_runtime import FORMAT_VERSION, GRAPH_FILE, open_export
from hftools.inference.predictors import predictor_for
from hftools.inference.quantization import quantize
from hftools.inference.screening import DEFAULT_LEVEL
from hftools.inference.torch_runtime import open_for_inference, to_network
from hftools.models.fast_encoder import find_encoder
from hftools.models.names import EXPORT_FILE, ONNX_FOLDER, SCREEN_FOLDER, TAGGER_FOLDER
from hftools.reporting.card import write_export_card
from hftools.tokenization.windows import pad
from hftools.workflows.run_folder import write_json

INPUTS = ["input_ids", "attention_mask"]
MAX_POSTS = 1000
# A post is changed when its answer differs and a probability has moved this far: rounding may tip a toss-up.
CLEAR_MOVE = 0.1
MAX_CHANGED, MAX_CHANGED_PER_ANSWER, MAX_MEAN_MOVE = 0.03, 0.2, 0.05
# Of the posts that the model flags, the share that its screen may clear.
MAX_SCREENED_OUT = 0.05


@dataclass
class Agreement:
    posts: int
    same: float
    changed: float
    mean_move: float

    def __str__(self) -> str:
        return (
            f"It gives the original's answer for {self.same:.1%} of {self.posts:,} texts, "
            f"and probabilities move by {self.mean_move:.3f} on average."
        )


class LogitsOnly(nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


def posts_to_check(path: Path | None, options: TableOptions = TableOptions()) -> list[str]:
    if not path and options != TableOptions():
        raise UserError("The flags that describe a file need that file. Add --check_file.")
    posts = read_posts(path, options, tell=say) if path else read_posts(SAMPLE)
    texts = [post.text for post in islice(posts, MAX_POSTS)]
    if options.where:
        deque(posts, maxlen=0)  # The rows that it left out are counted at the file's end.
    if not texts:
        raise UserError(f"Expected posts to check the export on, but {path} has none.")
    return texts


def export_model(
    source: str,
    output: Path,
    texts: list[str],
    fp32: bool = False,
    trust_remote_code: bool = False,
    screen: str | None = None,
    screen_level: float = DEFAULT_LEVEL,
) -> Agreement:
    refuse_existing_folder(output)
    refuse_unless_checkpoint(source)
    with atomic_folder(output) as folder:
        signature, agreement = export_network(source, folder, texts, fp32, trust_remote_code)
        verdict = str(agreement)
        if screen:
            export_model(screen, folder / SCREEN_FOLDER, texts, fp32, trust_remote_code)
            say(screened := set_screen_level(folder, screen_level, texts))
            verdict += f" That is without its screen, a student that reads each post first. {screened}"
        write_export_card(folder, source, verdict, fp32, signature.thresholds)
        if tagger := find_tagger(source):
            say(f"Its tagger: {export_model(str(tagger), folder / TAGGER_FOLDER, texts, fp32, trust_remote_code)}")
    return agreement


def export_network(
    source: str, folder: Path, texts: list[str], fp32: bool, trust_remote_code: bool
) -> tuple[Signature, Agreement]:
    """Write and check one checkpoint's graph and tokenizer: an export, but for its card, screen and tagger."""
    model, tokenizer, signature = open_for_inference(source, trust_remote_code)
    original = to_network(model, tokenizer, signature, device="cpu", fp32=True)
    # The shortest and the longest posts are where a trace that froze a shape goes wrong.
    extremes = ["", " ".join(texts)[:4000]]
    expected = original.probability_tables(texts + extremes)
    if not fp32:
        # Half of the posts set the ranges, so that the check also holds posts which did not.
        quantize(model, lambda: original.probability_tables(texts[::2][:300] + extremes + posts_to_check(None)[::3]))

    trace(original, model, folder / GRAPH_FILE)
    original.windower.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    tokens_per_batch = min(original.runtime.tokens_per_batch, 384 if find_encoder(model) else 2048)
    described = {"format": FORMAT_VERSION, "signature": asdict(signature), "tokens_per_batch": tokens_per_batch}
    write_json(folder / EXPORT_FILE, described)
    agreement = check(open_export(folder), texts + extremes, expected)
    write_json(folder / EXPORT_FILE, described | {"int8": not fp32, "agreement": asdict(agreement)})
    return signature, agreement


def set_screen_level(folder: Path, level: float, texts: list[str]) -> str:
    """Says what the screen then clears, and refuses one that clears too much of what the model flags."""
    described = folder / SCREEN_FOLDER / EXPORT_FILE
    write_json(described, json.loads(described.read_bytes()) | {"screen_level": level})
    screen = open_screen(folder, predictor_for(open_export(folder)))
    flagged = np.array([screen.model.flags(row["prediction"]) for row in screen.model.predict(texts)])
    _, cleared = screen.first_pass(texts)
    lost = (cleared & flagged).sum()
    verdict = (
        f"The screen clears {cleared.mean():.0%} of {len(texts):,} posts, "
        f"and {lost:,} of the {flagged.sum():,} that the model flags."
    )
    if lost > max(1, MAX_SCREENED_OUT * flagged.sum()):
        raise UserError(f"{verdict} So nothing was written. Lower --screen_level, or teach the student more posts.")
    return verdict


def add_onnx_copy(run: Path) -> None:
    export_model(str(run), run / ONNX_FOLDER, posts_to_check(None), fp32=True)
    (run / ONNX_FOLDER / CHECKSUM_FILE).write_text(checksums(run), encoding="utf-8")


def trace(network: Network, model: PreTrainedModel, graph: Path) -> None:
    windows = network.windower.split(["A post to trace, with a shorter one to pad.", "Short."]).windows
    batch = tuple(map(torch.from_numpy, pad([window.ids for window in windows], network.signature.pad_id)))
    axes = {name: {0: "posts", 1: "tokens"} for name in INPUTS}
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                LogitsOnly(model).eval(),
                batch,
                graph,
                input_names=INPUTS,
                dynamic_axes=axes,
                opset_version=20,
                dynamo=False,
            )
    except (RuntimeError, TypeError, IndexError) as error:
        raise UserError(
            f"A {model.config.model_type} model cannot be exported: {str(error).splitlines()[0]}"
        ) from error


def check(export: Network, texts: list[str], expected: list[np.ndarray]) -> Agreement:
    def answer(rows: np.ndarray) -> list:
        return export.signature.task.decide(rows, export.signature.outputs, export.signature.thresholds).tolist()

    try:
        pairs = list(zip(expected, export.probability_tables(texts), strict=True))
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise UserError(f"The export does not run, so nothing was written: {error}") from error
    same = np.array([answer(before) == answer(after) for before, after in pairs])
    moves = np.array([np.abs(before - after).max(initial=0) for before, after in pairs])
    changed = ~same & (moves > CLEAR_MOVE)
    agreement = Agreement(len(texts), float(same.mean()), float(changed.mean()), float(moves.mean()))
    # Where few posts are hateful, an export that flags none would still agree on nearly all of them.
    answers = np.array([str(np.unique(answer(before), axis=0)) for before in expected])
    lost_an_answer = any(
        changed[answers == one].sum() > max(2, (answers == one).sum() * MAX_CHANGED_PER_ANSWER) for one in set(answers)
    )
    if lost_an_answer or not (agreement.changed <= MAX_CHANGED and agreement.mean_move <= MAX_MEAN_MOVE):
        raise UserError(f"The export is too far from the model, so nothing was written. {agreement} Try --fp32.")
    return agreement
