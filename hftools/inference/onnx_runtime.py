"""Run an export on ONNX Runtime. Nothing here imports torch or transformers."""

import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.inference.network import Batch, Network, Signature
from hftools.models.names import EXPORT_FILE

FORMAT_VERSION = 1
GRAPH_FILE = "model.onnx"


class OnnxRuntime:
    """Many batches get a core each, which beats sharing each batch between cores. A lone batch gets them all."""

    def __init__(self, graph: Path, tokens_per_batch: int) -> None:
        onnxruntime.disable_telemetry_events()
        self.graph, self.tokens_per_batch = graph, tokens_per_batch
        self.cores = int(os.environ.get("OMP_NUM_THREADS") or os.process_cpu_count() or 1)
        self.session = cache(self.open_session)
        self.pool = ThreadPoolExecutor(self.cores)

    def open_session(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # The system's allocator hands back the memory that was just freed, which is still in the processor's cache.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        # Between posts, idle threads would otherwise spin on the cores that the tokenizer and a server need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            # The fused skip and layer norm takes twice as long as its two parts.
            return onnxruntime.InferenceSession(
                self.graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
            )
        except Exception as error:  # Its exceptions share no narrower base.
            raise UserError(f"Cannot open {self.graph}: {error}. Export the model again.") from None

    def run(self, batches: Iterable[Batch]) -> Iterator[np.ndarray]:
        feeds = [{"input_ids": ids, "attention_mask": mask} for ids, mask in batches]
        session, each = (
            (self.session(1), self.pool.map) if len(feeds) >= self.cores else (self.session(self.cores), map)
        )
        return each(lambda feed: session.run(None, feed)[0], feeds)


def open_export(folder: Path) -> Network:
    try:
        saved = json.loads((folder / EXPORT_FILE).read_bytes())
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # The tokenizers library raises the base class.
        raise UserError(f"{folder} is not a whole export: {error}. Export the model again.") from None
    if saved["format"] > FORMAT_VERSION:
        raise UserError(f"{folder} was exported by a newer hftools. Upgrade to open it.")
    signature = Signature(**saved["signature"] | {"task": Task.named(saved["signature"]["task"])})
    return Network(signature, tokenizer, OnnxRuntime(folder / GRAPH_FILE, saved["tokens_per_batch"]))
