"""Closes connections that hold a socket without completing a request."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hftools.serving.settings import HEADER_SECONDS


class TimedProtocol(HttpToolsProtocol):
    """uvicorn's own timer starts only after a reply, and any byte stops it."""

    header_timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.start_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self.header_timer.cancel()
        self.start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self.header_timer.cancel()
        super().connection_lost(exc)

    def start_timer(self) -> None:
        self.header_timer = self.loop.call_later(HEADER_SECONDS, self.drop_unless_answering)

    def drop_unless_answering(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            # `close` would wait for ever on a client that does not read.
            self.transport.abort()
