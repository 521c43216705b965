"""Concurrent requests share one call of the model."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hftools.errors import UserError
from hftools.serving.refusals import Refusal

BATCH_PLACES = 64
CHARACTERS_PER_PLACE = 500

logger = logging.getLogger(__name__)


@dataclass
class _Request:
    texts: list[str]
    places: int
    answer: asyncio.Future[list[dict]]


class Batcher:
    """A bounded queue in front of a model. Whatever arrives during one batch makes the next, so no request idles."""

    def __init__(self, predict: Callable[[list[str]], list[dict]], capacity: int) -> None:
        self._predict = predict
        self._capacity = capacity
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")
        self._worker: asyncio.Task[None] | None = None
        self.places_taken = 0

    async def predict(self, texts: list[str]) -> list[dict]:
        """The model's rows for these texts, or a 429 if the queue is full."""
        # Long posts take more places, so that the queue bounds waiting time and memory, not just a count.
        places = sum(1 + len(text) // CHARACTERS_PER_PLACE for text in texts)
        if self._waiting and self.places_taken + places > self._capacity:
            raise Refusal(429, "The queue is full. Try again shortly.")
        request = _Request(texts, places, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        self.places_taken += places
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return await request.answer

    async def _drain(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft()]
            places = batch[0].places
            while self._waiting and places + self._waiting[0].places <= BATCH_PLACES:
                places += self._waiting[0].places
                batch.append(self._waiting.popleft())
            self.places_taken -= places
            await self._answer(batch)

    async def _answer(self, batch: list[_Request]) -> None:
        texts = [text for request in batch for text in request.texts]
        try:
            rows = await asyncio.get_running_loop().run_in_executor(self._thread, self._predict, texts)
        except Exception as error:
            if len(batch) > 1:
                # Score each request alone, so that only the one at fault fails.
                for request in batch:
                    await self._answer([request])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(_refusal_for(error))
            return
        start = 0
        for request in batch:
            if not request.answer.cancelled():
                request.answer.set_result(rows[start : start + len(request.texts)])
            start += len(request.texts)


def _refusal_for(error: Exception) -> Refusal:
    if isinstance(error, UserError):
        return Refusal(400, str(error))
    # The error's message may quote the post, so only its type is logged.
    logger.error("The model raised %s on a request.", type(error).__name__)
    return Refusal(500, "The model failed on this request.")
