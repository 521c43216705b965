"""Score a file of any size, keeping its order."""

import atexit
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from hftools.data.posts import Post
from hftools.files.chunks import row_length
from hftools.inference.predictors import Predictor, in_chunks
from hftools.inference.sharding import process_count, sharded

Predict = Callable[[Sequence[str]], list[dict[str, Any]]]


def predict_posts(predict: Predict, posts: Iterable[Post]) -> Iterator[tuple[Post, dict[str, Any]]]:
    for chunk in in_chunks(posts, post_weight):
        yield from zip(chunk, predict([post.text for post in chunk]), strict=True)


def post_weight(post: Post) -> int:
    """A row's other fields count too, though less than its text, as they are only held and not tokenized."""
    return len(post.text) + row_length(post.columns) // 8


def across_processes(predictor: Predictor) -> Predict:
    """Under a launcher, each process scores its share of every chunk."""
    if process_count() > 1:
        from accelerate import PartialState

        # Only results travel between processes, so gloo serves whatever device the model is on.
        processes = PartialState(cpu=True)
        # Left running, gloo's threads may abort the process as Python shuts down.
        atexit.register(processes.destroy_process_group)
    return partial(sharded, predictor.predict)


def mask_spans(text: str, spans: list[dict[str, Any]]) -> str:
    """The text with a `*` for each character of a span, so that offsets still hold."""
    characters = list(text)
    for span in spans:
        characters[span["start"] : span["end"]] = "*" * (span["end"] - span["start"])
    return "".join(characters)
