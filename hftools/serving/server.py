"""Loads the models and serves them until told to stop."""

import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from hftools.console import say
from hftools.errors import UserError
from hftools.inference.loading import load
from hftools.inference.predictors import Classifier, paired
from hftools.serving.app import create_app
from hftools.serving.attributes import map_attributes, map_categories
from hftools.serving.connections import TimedProtocol
from hftools.serving.settings import IDLE_SECONDS, Settings

SHUTDOWN_SECONDS = 120


def serve(model: str, tagger: str | None, settings: Settings, trust_remote_code: bool = False) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand."""
    with listen(settings) as listener:
        predictor = load(model, trust_remote_code)
        app = create_app(paired(predictor, load(tagger, trust_remote_code)) if tagger else predictor, settings)
        # uvicorn raises the signal again once it has drained. That is a clean stop, not a failure.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        host = f"[{settings.host}]" if listener.family == socket.AF_INET6 else settings.host
        say(f"Serving {model} at http://{host}:{listener.getsockname()[1]}")
        if isinstance(predictor, Classifier) and not map_attributes(predictor.labels, settings.attributes):
            say(f"Perspective's clients need --attributes TOXICITY=LABEL, with one of {', '.join(predictor.labels)}.")
        if isinstance(predictor, Classifier) and not map_categories(predictor.labels, settings.categories):
            say("OpenAI's clients get `flagged` but no category, unless you pass --categories harassment=LABEL.")
        create_server(app).run([listener])


def create_server(app: FastAPI) -> uvicorn.Server:
    # No access log and no WebSocket log: both print the query string, where Perspective's clients put the key.
    config = uvicorn.Config(
        app,
        http=TimedProtocol,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def listen(settings: Settings) -> socket.socket:
    """Take the port now, so that a clash shows before the model loads."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise UserError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
