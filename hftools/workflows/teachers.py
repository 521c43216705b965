"""Let a model label many posts in less time, through an int8 export that lasts as long as the job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from hftools.console import say
from hftools.errors import UserError
from hftools.inference.loading import load
from hftools.inference.predictors import Predictor
from hftools.inference.torch_runtime import TorchRuntime
from hftools.workflows.export import export_network

# Exporting takes about as long as scoring a thousand posts, and then saves half the time or more.
MIN_POSTS = 5000
CHECKED_POSTS = 300


@contextmanager
def quickened(teacher: Predictor, source: str, texts: list[str], trust_remote_code: bool) -> Iterator[Predictor]:
    """The export of `source` where that is quicker on these texts and agrees with it, else `teacher` as it is."""
    runtime = teacher.network and teacher.network.runtime
    with TemporaryDirectory() as scratch:
        if isinstance(runtime, TorchRuntime) and runtime.model.device.type == "cpu" and len(texts) >= MIN_POSTS:
            try:
                export_network(source, Path(scratch), Random(0).sample(texts, CHECKED_POSTS), False, trust_remote_code)
            except UserError:
                say(f"{source} does not keep its answers in int8, so it runs unrounded, which takes longer.")
            else:
                teacher = load(scratch)
        yield teacher
