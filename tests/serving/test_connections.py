import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hftools.serving import connections
from tests.serving.support import WordClassifier, serving, wait_until

SECONDS = 0.3
HALF_SENT = b"GET /health HTTP/1.1\r\nX-Slow: "


@pytest.fixture(autouse=True)
def short_deadline(monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", SECONDS)


def is_closed(connection, drip):
    try:
        connection.send(drip)
        return connection.recv(4096) == b""
    except ConnectionError:
        return True
    except TimeoutError:
        return False


@pytest.mark.parametrize(
    ("opening", "drip"),
    [
        pytest.param(b"", b"", id="silent"),
        pytest.param(HALF_SENT, b"a", id="slow headers"),
        pytest.param(b"GET /health HTTP/1.1\r\n\r\n" + HALF_SENT, b"a", id="slow second request"),
        pytest.param(b"POST /predict HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n", b"a", id="body after a refusal"),
    ],
)
def test_a_connection_that_completes_no_request_is_closed(opening, drip):
    with serving(WordClassifier()) as client, socket.create_connection(("127.0.0.1", client.base_url.port)) as held:
        held.sendall(opening)
        held.settimeout(0.02)
        wait_until(lambda: is_closed(held, drip))
        assert client.get("/health").is_success


def test_a_request_that_waits_for_the_model_is_kept():
    model = WordClassifier()
    model.gate.clear()
    with serving(model) as client, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(client.post, "/predict", json={"text": "a"})
        wait_until(lambda: model.batches)
        time.sleep(2 * SECONDS)
        model.gate.set()
        assert reply.result().json() == model.row("a")


def test_endless_headers_are_cut_off_long_before_the_deadline(monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 600)
    with serving(WordClassifier()) as client, socket.create_connection(("127.0.0.1", client.base_url.port)) as held:
        held.settimeout(5)
        with pytest.raises(ConnectionError):
            held.sendall(HALF_SENT + b"a" * 2**25)
        assert client.get("/health", headers={"Cookie": "a" * 30_000}).is_success
