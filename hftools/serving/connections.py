"""Closes connections that hold a socket without completing a request."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hftools.serving.settings import HEADER_SECONDS, MAX_HEADER_BYTES


class TimedProtocol(HttpToolsProtocol):
    """uvicorn's own timer starts only after a reply, and any byte stops it. Its parser takes headers of any size."""

    header_timer: asyncio.TimerHandle
    # None unless a request's headers are arriving.
    header_bytes: int | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.start_timer()

    def data_received(self, data: bytes | memoryview) -> None:
        if self.header_bytes is not None:
            self.header_bytes += len(data)
        super().data_received(data)
        if (self.header_bytes or 0) > MAX_HEADER_BYTES:
            self.transport.abort()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.header_bytes = 0

    def on_headers_complete(self) -> None:
        self.header_bytes = None
        super().on_headers_complete()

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
