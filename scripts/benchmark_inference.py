"""Score one file's posts with the stock pipeline and with hftools, and print the rates."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

import hftools
from hftools.console import quiet_libraries
from hftools.data.posts import read_posts
from hftools.inference.network import Batch
from hftools.inference.onnx_runtime import GRAPH_FILE, open_export
from hftools.inference.predictors import predictor_for
from hftools.inference.torch_runtime import best_device, has_bf16
from hftools.reporting.summary import text_table

Score = Callable[[list[str]], object]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rate(score: Score, texts: list[str]) -> float:
    score(texts[-32:])
    return len(texts) / seconds(partial(score, texts))


def latency(score: Score, texts: list[str]) -> float:
    return 1000 * median(seconds(partial(score, [text])) for text in texts[:100])


def distinct(texts: list[str], count: int) -> list[str]:
    """Up to `count` of the file's posts. Made-up ones would repeat its words, which hftools tokenizes only once."""
    posts = list(dict.fromkeys(texts))
    return Random(0).sample(posts, min(count, len(posts)))


def best_pipeline(model: str, dtype: torch.dtype, texts: list[str]) -> tuple[int, Score]:
    """The batch size that is quickest on a few posts."""
    stock = pipeline("text-classification", model, dtype=dtype, device=best_device(), truncation=True)
    sizes = (1, 4, 32) if best_device().type == "cpu" else (32, 128, 512)
    settings = {size: partial(stock, batch_size=size) for size in sizes}
    return max(settings.items(), key=lambda setting: rate(setting[1], texts[: 2 * sizes[-1]]))


def plain_onnx(model: str, folder: Path) -> Score:
    """The usual recipe: trace the stock model, quantize dynamically, and run batches of 32 sorted by length."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    tokenizer, names = AutoTokenizer.from_pretrained(model), ["input_ids", "attention_mask"]
    example = tokenizer(["a few words", "one"], padding=True, return_tensors="pt")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            AutoModelForSequenceClassification.from_pretrained(model),
            tuple(example[name] for name in names),
            folder / "plain.onnx",
            input_names=names,
            dynamic_axes={name: {0: "posts", 1: "tokens"} for name in names},
            dynamo=False,
        )
    quantize_dynamic(folder / "plain.onnx", folder / "int8.onnx")
    session = onnxruntime.InferenceSession(folder / "int8.onnx")

    def score(texts: list[str]) -> None:
        rows = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
        for start in range(0, len(rows), 32):
            batch = tokenizer.pad({"input_ids": rows[start : start + 32]})
            session.run(None, {name: np.array(batch[name]) for name in names})

    return score


class OpenVinoRuntime:
    """An export's graph on OpenVINO, with a batch for each core at a time."""

    def __init__(self, export: Path, tokens_per_batch: int) -> None:
        import openvino

        compiled = openvino.compile_model(export / GRAPH_FILE, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
        self.queue, self.tokens_per_batch = openvino.AsyncInferQueue(compiled), tokens_per_batch

    def run(self, batches: Iterable[Batch]) -> list[np.ndarray]:
        logits: dict[int, np.ndarray] = {}
        self.queue.set_callback(lambda request, number: logits.update({number: request.output_tensors[0].data.copy()}))
        for number, batch in enumerate(batches):
            self.queue.start_async(list(batch), number)
        self.queue.wait_all()
        return [logits[number] for number in sorted(logits)]


def on_openvino(export: Path) -> Score:
    network = open_export(export)
    network.runtime = OpenVinoRuntime(export, network.runtime.tokens_per_batch)
    return predictor_for(network).predict


def command_seconds(model: str, texts: list[str], folder: Path) -> float:
    """`hftools predict`, from the start of the process to its end."""
    posts = folder / "posts.jsonl"
    posts.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    command = [sys.executable, "-m", "hftools", "predict", model, str(posts), "--output", str(folder / "out.jsonl")]
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a pretrained classifier's run")
    parser.add_argument("file", type=Path)
    parser.add_argument("--others", nargs="*", default=[], help="its export, its student, ...")
    parser.add_argument("--posts", type=int, default=600, help="how many posts each contender scores")
    parser.add_argument(
        "--command_seconds", type=float, default=30, help="about how long each whole command scores for"
    )
    parser.add_argument("--rounds", type=int, default=3, help="each rate is the median of this many")
    parser.add_argument("--plain_onnx", action="store_true", help="add a plain dynamic-int8 export as a peer")
    parser.add_argument("--openvino", type=Path, metavar="EXPORT", help="add it on OpenVINO, which you must install")
    flags = parser.parse_args()
    quiet_libraries()
    source = [post.text for post in read_posts(flags.file)]
    texts = distinct(source, flags.posts)

    with tempfile.TemporaryDirectory() as scratch:
        peers = {}
        for dtype in [torch.float32, torch.bfloat16][: 1 + has_bf16(best_device())]:
            size, score = best_pipeline(flags.model, dtype, texts)
            peers[f"pipeline, {str(dtype).removeprefix('torch.')}, batch {size}"] = score
        if flags.plain_onnx:
            peers["plain int8 ONNX, sorted"] = plain_onnx(flags.model, Path(scratch))
        if flags.openvino:
            peers["the export on OpenVINO"] = on_openvino(flags.openvino)
        rounds = []
        # In turns, so that a slow minute of the machine falls on every contender.
        for _ in range(flags.rounds):
            # Loaded afresh, so that no round finds its words tokenized.
            ours = {model: hftools.load(model).predict for model in [flags.model, *flags.others]}
            rounds.append({name: rate(score, texts) for name, score in (peers | ours).items()})

        rows = [["", "posts/s", "ratio", "one post, ms", "command: posts", "posts/s", "ratio", "one post, s"]]
        rates = {name: median(one[name] for one in rounds) for name in rounds[0]}
        peer = next(iter(rates.values()))
        for name, score in (peers | ours).items():
            row = [name, f"{rates[name]:.0f}", f"{rates[name] / peer:.1f}", f"{latency(score, texts):.1f}", *"----"]
            if name in ours:
                many = distinct(source, int(rates[name] * flags.command_seconds))
                whole = len(many) / command_seconds(name, many, Path(scratch))
                alone = command_seconds(name, texts[:1], Path(scratch))
                row[4:] = [f"{len(many):,}", f"{whole:.0f}", f"{whole / peer:.1f}", f"{alone:.2f}"]
            rows.append(row)
    print(text_table(rows))


if __name__ == "__main__":
    main()
