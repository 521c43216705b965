"""Load-test `hftools serve` on loopback, beside a plain FastAPI wrapper around `pipeline`. Prints JSON.

python scripts/benchmark_serving.py runs/olid runs/olid-onnx posts.csv
"""

import argparse
import asyncio
import json
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

import psutil

import hftools
from hftools.console import quiet_libraries, say
from hftools.data.posts import read_posts

HOST = "127.0.0.1"
CLIENTS = 32
MANY_CLIENTS = 128
ROUNDS = 5
OVERLOAD_CLIENTS = 160
OVERLOAD_QUEUE = 64
REPLY_SECONDS = 60
PEER = """
import sys, uvicorn
from fastapi import Body, FastAPI
from transformers import pipeline

classify = pipeline("text-classification", model=sys.argv[1], top_k=None, truncation=True)
app = FastAPI()

@app.post("/predict")
def predict(text: str = Body(embed=True)):
    return classify([text])[0]

uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[3]), log_level="warning")
"""


class Client:
    """One connection. An HTTP library would take a good share of the cores that the server needs."""

    @classmethod
    async def connect(cls, port: int) -> Client:
        return cls(*await asyncio.open_connection(HOST, port))

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    async def ask(self, text: str) -> tuple[int, bytes]:
        body = json.dumps({"text": text}).encode()
        start = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        self.writer.write(start + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        async with asyncio.timeout(REPLY_SECONDS):
            head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].split()[0])
            return int(head.split()[1]), await self.reader.readexactly(length)


@contextmanager
def running(*command: str) -> Iterator[tuple[int, psutil.Process]]:
    """A Python server on a free port, which has answered once."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *command, "--port", str(port)], stdout=sys.stderr) as process:
        try:
            asyncio.run(wait_for_answer(port, process))
            yield port, psutil.Process(process.pid)
        finally:
            process.kill()


async def wait_for_answer(port: int, process: subprocess.Popen) -> None:
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        try:
            await (await Client.connect(port)).ask("hello")
            return
        except ConnectionError:
            await asyncio.sleep(0.2)
    sys.exit("The server did not start.")


async def load(port: int, texts: list[str], clients: int, seconds: float, check: Callable | None = None) -> dict:
    """Each client sends its next post as soon as the last is answered, or 0.1 s after a 429."""
    statuses: Counter[str] = Counter()
    latencies, turns, start = [], count(), time.perf_counter()

    async def work() -> None:
        client = await Client.connect(port)
        while (sent := time.perf_counter()) < start + seconds:
            index = next(turns) % len(texts)
            try:
                status, body = await client.ask(texts[index])
            except OSError, EOFError:
                statuses["unanswered"] += 1
                return
            statuses[str(status)] += 1
            if status == 200:
                latencies.append(1000 * (time.perf_counter() - sent))
                if check:
                    check(index, json.loads(body))
            else:
                await asyncio.sleep(0.1)
        client.writer.close()

    await asyncio.gather(*(work() for _ in range(clients)))
    return {
        "requests_per_second": len(latencies) / (time.perf_counter() - start),
        "median_ms": statistics.median(latencies),
        "p99_ms": statistics.quantiles(latencies, n=100, method="inclusive")[-1],
        "statuses": statuses,
    }


def throughput(port: int, texts: list[str], seconds: float) -> dict:
    asyncio.run(load(port, texts, CLIENTS, min(seconds, 2)))
    return asyncio.run(load(port, texts, CLIENTS, seconds))


def share_of_predict(port: int, predict: Callable, texts: list[str], clients: int) -> float:
    """The server's rate over that of one call on the same posts: the median of rounds, since machines drift."""
    shares = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        predict(texts)
        seconds = time.perf_counter() - start
        shares.append(asyncio.run(load(port, texts, clients, seconds))["requests_per_second"] * seconds / len(texts))
    return statistics.median(shares)


async def added_latency(port: int, predict: Callable, texts: list[str], seconds: float) -> dict:
    """One client against direct calls on the same posts, in alternating rounds so that drift cancels."""
    direct: list[float] = []
    served: list[float] = []
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        posts = [texts[(len(direct) + offset) % len(texts)] for offset in range(50)]
        for text in posts:
            start = time.perf_counter()
            predict([text])
            direct.append(1000 * (time.perf_counter() - start))
        await asyncio.sleep(0.2)  # The idle side's threads spin for a while before they sleep.
        client = await Client.connect(port)
        for text in posts:
            start = time.perf_counter()
            status, _ = await client.ask(text)
            served.append(1000 * (time.perf_counter() - start))
            assert status == 200
        client.writer.close()
        await asyncio.sleep(0.2)
    added = statistics.median(over_http - alone for over_http, alone in zip(served, direct, strict=True))
    return {"model_ms": statistics.median(direct), "served_ms": statistics.median(served), "added_ms": added}


def distinct_posts(texts: list[str], rows: list[dict], label: str) -> dict[str, float]:
    """Posts whose scores lie far enough apart that an answer shows which of them it belongs to."""
    ranked = sorted((row["scores"][label], text) for text, row in zip(texts, rows, strict=True))
    gap = (ranked[-1][0] - ranked[0][0]) / 4
    kept = ranked[:1]
    for score, text in ranked:
        if score - kept[-1][0] > gap:
            kept.append((score, text))
    return {text: score for score, text in kept}


async def overload(port: int, server: psutil.Process, expected: dict[str, float], label: str, seconds: float) -> dict:
    scores, misplaced, memory = list(expected.values()), [], []

    def check(index: int, row: dict) -> None:
        # A quantized model's score moves a little with its batch, so the nearest expected score identifies the post.
        if min(scores, key=lambda score: abs(score - row["scores"][label])) != scores[index]:
            misplaced.append(index)

    traffic = asyncio.create_task(load(port, list(expected), OVERLOAD_CLIENTS, seconds, check))
    for _ in range(10):
        await asyncio.sleep(seconds / 10)
        memory.append(round(server.memory_info().rss / 2**20, 1))
    return await traffic | {"distinct_posts": len(scores), "misplaced_answers": len(misplaced), "memory_mb": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a classifier's checkpoint, for the peer")
    parser.add_argument("export", help="its export, for hftools serve")
    parser.add_argument("texts", type=Path, help="a file of posts; the first 1,000 are used")
    parser.add_argument("--seconds", type=float, default=30, help="for each throughput test, and for latency")
    parser.add_argument("--overload_seconds", type=float, default=300)
    arguments = parser.parse_args()
    quiet_libraries()
    texts = [post.text for post in islice(read_posts(arguments.texts), 1000)]
    predictor = hftools.load(arguments.export)
    label = predictor.labels[0]
    expected = distinct_posts(texts, predictor.predict(texts), label)
    serve = ("-m", "hftools", "serve", arguments.export)

    say("Measuring the peer.")
    with running("-c", PEER, arguments.model) as (port, _):
        peer = throughput(port, texts, arguments.seconds)
    with running(*serve) as (port, _):
        ours = throughput(port, texts, arguments.seconds)
        ours["share_of_predict"] = {
            clients: share_of_predict(port, predictor.predict, texts, clients) for clients in (CLIENTS, MANY_CLIENTS)
        }
        latency = asyncio.run(added_latency(port, predictor.predict, texts, arguments.seconds))
    with running(*serve, "--queue_size", str(OVERLOAD_QUEUE)) as (port, server):
        overloaded = asyncio.run(overload(port, server, expected, label, arguments.overload_seconds))
    ratio = ours["requests_per_second"] / peer["requests_per_second"]
    results = {"clients": CLIENTS, "peer": peer, "hftools": ours, "ratio": ratio}
    print(json.dumps(results | {"one_client": latency, "overload": overloaded}, indent=2))


if __name__ == "__main__":
    main()
