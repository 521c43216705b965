"""Prometheus metrics. They hold counts and times, never anything that a client wrote."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    """One server's metrics."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("hftools_requests", "Requests answered", ["route", "status"], registry=registry)
        self.seconds = Histogram("hftools_request_seconds", "Time to answer", ["route"], registry=registry)
        self.queue = Gauge("hftools_queue_places", "Places taken in the queue", ["model"], registry=registry)
        self.batches = Histogram(
            "hftools_batch_posts", "Posts in a batch", ["model"], buckets=[1, 2, 4, 8, 16, 32, 64], registry=registry
        )


class Monitor:
    """ASGI middleware that counts and times requests."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: set[str]) -> None:
        self.app = app
        self.metrics = metrics
        self.routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def record_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = scope["path"] if scope["path"] in self.routes else "other"
                self.metrics.requests.labels(route, message["status"]).inc()
                self.metrics.seconds.labels(route).observe(time.perf_counter() - start)
            await send(message)

        await self.app(scope, receive, record_and_send)
