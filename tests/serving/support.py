"""Predictors whose answers can be told from their posts, and a real server around them."""

import re
import threading
import time
from contextlib import contextmanager

import httpx
import numpy as np

from hftools.data.schema import Task
from hftools.inference.predictors import Classifier, Tagger, paired
from hftools.serving.app import create_app
from hftools.serving.server import create_server, listen
from hftools.serving.settings import Settings

JIGSAW = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]
MODERATION = ["toxic", "hate", "insult", "threat", "obscene"]
MODERATION += [f"target_{group}" for group in ("race", "religion", "gender", "sexuality", "origin", "disability")]


def naming_classifier(labels=MODERATION, task=Task.MULTI_LABEL, **thresholds):
    """A label scores 0.8 in a post that has it as a word, else 0.1."""

    def score(texts):
        return np.array([[0.8 if label in text.split() else 0.1 for label in labels] for text in texts])

    return Classifier(task, list(labels), score, thresholds)


class WordClassifier(Classifier):
    """Its first label scores 0.9 on "idiot", else the post's length in thousandths. It stalls while `gate` is clear."""

    def __init__(self, labels=JIGSAW, task=Task.MULTI_LABEL):
        super().__init__(task, list(labels), self.table, {})
        self.batches = []
        self.gate = threading.Event()
        self.gate.set()

    def predict(self, texts):
        self.batches.append(texts)
        assert self.gate.wait(20)
        if any("crash" in text for text in texts):
            raise RuntimeError(f"cannot score {texts}")
        return [self.row(text) for text in texts]

    def table(self, texts):
        return np.array([[*self.row(text)["scores"].values()] for text in texts])

    def row(self, text):
        first = 0.9 if "idiot" in text else len(text) % 500 / 1000
        scores = {label: first / (1 + 19 * index) for index, label in enumerate(self.labels)}
        return {"prediction": self.labels[:1] if first > 0.5 else [], "scores": scores}


class WordTagger(Tagger):
    def __init__(self):
        self.labels = ["HATE"]

    def predict(self, texts):
        return [{"spans": [self.span(match) for match in re.finditer("idiot", text)]} for text in texts]

    def span(self, match):
        return {"start": match.start(), "end": match.end(), "text": match[0], "label": "HATE", "score": 0.8}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def serving(model, tagger=None, port=0, **flags):
    """A client of a server that runs on a free loopback port."""
    if tagger:
        model = paired(Classifier(model.task, model.labels, model.score, model.thresholds), tagger)
    settings = Settings(port=port, **flags)
    server = create_server(create_app(model, settings))
    with listen(settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
