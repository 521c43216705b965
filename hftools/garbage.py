"""Keeping Python's garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Importing torch, or reading or scoring many posts, makes a million objects, which it would walk many times."""
    if not gc.isenabled():
        yield  # Whoever turned it off turns it on, also from another thread.
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
