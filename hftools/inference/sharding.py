"""Share posts between the processes that a launcher started."""

import os
from collections.abc import Callable, Iterable, Sequence


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def sharded[Result](work: Callable[[Sequence[str]], Iterable[Result]], texts: Sequence[str]) -> list[Result]:
    """Every process gets every post's result, once and in order, having computed only its own share."""
    processes = process_count()
    if processes == 1:
        return list(work(texts))
    from accelerate import PartialState
    from accelerate.utils import gather_object

    shares = gather_object([list(work(texts[PartialState().process_index :: processes]))])
    return [shares[row % processes][row // processes] for row in range(len(texts))]
