import json
import os
import socket
import subprocess
import sys

import httpx
import pytest

import hftools
from hftools.cli import main
from hftools.serving import server
from hftools.serving.settings import KEY_VARIABLE, Settings
from tests.serving.support import wait_until
from tests.tiny import save_tiny_model


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_an_address_beyond_loopback_needs_a_key_or_a_waiver(host, monkeypatch):
    started = []
    monkeypatch.setattr(server, "serve", lambda *arguments: started.append(arguments[2].api_key))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with pytest.raises(SystemExit, match="needs an API key"):
        main(["serve", "model", "--host", host])
    main(["serve", "model", "--host", host, "--allow_no_key"])
    monkeypatch.setenv(KEY_VARIABLE, "sesame")
    main(["serve", "model", "--host", host])
    assert started == [None, "sesame"]


def test_a_port_in_use_is_refused_before_the_model_loads():
    with server.listen(Settings(port=0)) as taken, pytest.raises(SystemExit, match="another --port"):
        main(["serve", "no-such-model", "--port", str(taken.getsockname()[1])])


def is_refused(client):
    try:
        return not client.get("/health").is_success
    except httpx.TransportError:
        return True


def test_the_command_serves_a_checkpoint_logs_no_secret_and_drains_on_sigterm(tmp_path):
    folder = save_tiny_model(tmp_path)
    post = "confidential words"
    (expected,) = hftools.load(folder).predict([post])
    command = [sys.executable, "-m", "hftools", "serve", str(folder), "--port", "0", "--attributes", "TOXICITY=HOF"]
    environment = os.environ | {KEY_VARIABLE: "sesame"}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        url = next(line for line in process.stdout if line.startswith("Serving")).split()[-1]
        client = httpx.Client(base_url=url, params={"key": "sesame"}, trust_env=False, timeout=60)
        body = {"comment": {"text": post}, "requestedAttributes": {"TOXICITY": {}}}
        scores = client.post("/v1alpha1/comments:analyze", json=body).json()["attributeScores"]
        assert scores["TOXICITY"]["summaryScore"]["value"] == pytest.approx(expected["scores"]["HOF"], abs=1e-4)

        body = json.dumps({"text": post})
        with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as held:
            head = f"POST /predict?key=sesame HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
            held.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in held.recv(100)
            process.terminate()
            wait_until(lambda: is_refused(client))
            held.sendall(body.encode())
            row = json.loads(held.makefile().read().partition("\n\n")[2])
        assert row["scores"] == pytest.approx(expected["scores"], abs=1e-4)
        log = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    assert "sesame" not in log
    assert "confidential" not in log
