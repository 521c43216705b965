import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from hftools.errors import UserError
from hftools.serving import admission
from hftools.serving.settings import MAX_BODY_BYTES, MAX_POST_BYTES, MAX_POSTS, Settings
from tests.serving.support import WordClassifier, WordTagger, serving, wait_until

MODEL = WordClassifier()


@pytest.fixture(scope="module")
def client():
    with serving(MODEL) as client:
        yield client


def status_after_sending(client, header, body):
    """The reply's status, for a request whose body is never finished."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20) as connection:
        connection.sendall(f"POST /predict HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + body)
        return int(connection.recv(100).split()[1])


def test_one_post_or_many_get_the_predictors_rows(client):
    assert client.post("/predict", json={"text": "you idiot"}).json() == MODEL.row("you idiot")
    assert client.post("/predict", json={"texts": ["", "नमस्ते"]}).json() == [MODEL.row(""), MODEL.row("नमस्ते")]


def test_json_is_read_whatever_its_content_type(client):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/predict", content='{"text": "hi"}', headers=headers).json() == MODEL.row("hi")


def test_a_tagger_serves_alone_or_adds_its_spans():
    (spans,) = WordTagger().predict(["an idiot"])
    with serving(WordTagger()) as client:
        assert client.post("/predict", json={"text": "an idiot"}).json() == spans
    with serving(MODEL, WordTagger()) as client:
        assert client.post("/predict", json={"text": "an idiot"}).json() == MODEL.row("an idiot") | spans


def test_a_classifier_is_refused_as_the_tagger():
    with pytest.raises(UserError, match="a classifier and a tagger"), serving(MODEL, MODEL):
        pass


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"{}",
        b"\xff",
        b'{"text": 3}',
        b'{"texts": []}',
        b'{"texts": [null]}',
        b'{"text": "\\ud800"}',
        b'{"text": "a", "texts": ["b"]}',
        b'{"text": NaN}',
        pytest.param(b"[" * 5000, id="nested"),
    ],
)
def test_a_malformed_body_gets_400(client, body):
    reply = client.post("/predict", content=body)
    assert (reply.status_code, reply.json()["error"]["status"]) == (400, "INVALID_ARGUMENT")


def test_the_limits_are_exact(client):
    def status(**body):
        return client.post("/predict", json=body).status_code

    assert [status(text="é" * (MAX_POST_BYTES // 2) + extra) for extra in ("", "a")] == [200, 413]
    assert [status(texts=["a"] * count) for count in (MAX_POSTS, MAX_POSTS + 1)] == [200, 413]


def test_a_large_body_is_refused_before_it_has_arrived(client):
    size = MAX_BODY_BYTES + 1
    assert status_after_sending(client, f"Content-Length: {size}", b"{") == 413
    assert status_after_sending(client, "Transfer-Encoding: chunked", b"%x\r\n" % size + b" " * size) == 413


def test_a_stalled_body_is_given_up(client, monkeypatch):
    monkeypatch.setattr(admission, "BODY_SECONDS", 0.01)
    assert status_after_sending(client, "Content-Length: 10", b"{") == 408


def test_a_full_queue_answers_429_and_recovers():
    model = WordClassifier()
    model.gate.clear()
    with serving(model, queue_size=3) as client, ThreadPoolExecutor(4) as pool:

        def ask(text):
            return client.post("/predict", json={"text": text})

        first = pool.submit(ask, "first")
        wait_until(lambda: model.batches)
        queued = pool.map(ask, ["a", "bb", "ccc"])
        wait_until(lambda: 'hftools_queue_places{model="model"} 3.0' in client.get("/metrics").text)
        refused = ask("one too many")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert client.get("/health").json()["status"] == "ok"
        model.gate.set()
        assert first.result().json() == model.row("first")
        assert [reply.json() for reply in queued] == [model.row(text) for text in ["a", "bb", "ccc"]]
        assert ask("again").status_code == 200
        assert [len(batch) for batch in model.batches] == [1, 3, 1]


def test_the_key_guards_scores_and_metrics_but_not_health():
    with serving(MODEL, api_key="sesame") as client:

        def status(**options):
            return client.post("/predict", json={"text": "a"}, **options).status_code

        assert [status(), status(params={"key": "sésame"}), client.get("/metrics").status_code] == [401] * 3
        assert status(params={"key": "sesame"}) == 200
        for scheme in ("Bearer", "bearer", "BEARER "):
            assert status(headers={"Authorization": f"{scheme} sesame"}) == 200
            assert status(headers={"Authorization": f"{scheme} SESAME"}) == 401
        assert status(headers={"X-Goog-Api-Key": "sesame"}) == 200
        assert client.get("/health").json()["needs_key"]


def test_metrics_count_requests_without_naming_unknown_paths():
    with serving(MODEL) as client:
        client.post("/predict", json={"texts": ["a", "b"]})
        assert client.get("/private-words").json()["error"]["status"] == "NOT_FOUND"
        metrics = client.get("/metrics").text
    assert 'hftools_requests_total{route="/predict",status="200"} 1.0' in metrics
    assert 'hftools_requests_total{route="other",status="404"} 1.0' in metrics
    assert 'hftools_batch_posts_sum{model="model"} 2.0' in metrics


def test_only_named_origins_may_read_replies_and_refusals(client):
    def reader(client, origin):
        reply = client.post("/predict", json={"text": "a"}, headers={"Origin": origin})
        return reply.status_code, reply.headers.get("Access-Control-Allow-Origin")

    assert reader(client, "https://forum.example") == (200, None)
    with serving(MODEL, api_key="sesame", allowed_origins=("https://forum.example",)) as guarded:
        assert reader(guarded, "https://forum.example") == (401, "https://forum.example")
        assert reader(guarded, "https://other.example") == (401, None)


@pytest.mark.parametrize(
    "origin", ["*", "null", "forum.example", "https://forum.example/", "https://*.example", "https://a.example:443"]
)
def test_an_origin_that_no_browser_would_send_is_refused(origin):
    with pytest.raises(UserError, match="--allow_origin expects"):
        Settings(allowed_origins=(origin,))
