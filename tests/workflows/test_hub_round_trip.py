"""Recipes and stock pipelines against a loopback Hub, in new processes because the client reads its settings once."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import hftools
from tests.fake_hub import WRITE_TOKEN, FakeHub, Repo
from tests.tiny import sample_rows, save_tiny_model

POST = "You are an IDIOT &amp; a clown, @someone"
PRIVATE_POST = "@secretperson see https://secret.example/secretpath you idiot"
RECIPES = {
    "bert": ["hasoc_task1", "--model", "ada/base", "--dataset", "ada/posts", "--lora"],
    "lstm": ["hasoc_task1", "--model", "glove-lstm", "--dataset", "ada/posts", "--vectors", "glove.6B.50d"],
    "atlantis": ["hate_spans", "--model", "atlantis", "--model_settings", "num_blocks=1", "--max_train_samples", "32"],
}
TRAIN = """
import json, runpy, sys
import datasets

datasets.config.USE_PARQUET_EXPORT = False  # That service is on another host.
for sys.argv in json.loads(sys.argv[1]):
    runpy.run_path(sys.argv[0], run_name="__main__")
"""
USE = """
import json, sys
sys.modules["hftools"] = None
from transformers import pipeline

post = sys.argv[1]
tag = pipeline("token-classification", model="ada/atlantis", trust_remote_code=True, aggregation_strategy="simple")
answers = {"atlantis": [[span["start"], span["end"]] for span in tag(post)]}
for name in ("bert", "lstm"):
    classify = pipeline("text-classification", model=f"ada/{name}", top_k=None, trust_remote_code=name == "lstm")
    answers[name] = {each["label"]: each["score"] for each in classify([post])[0]}
print(json.dumps(answers))
"""


def python(script, argument, hub, home, **variables):
    home.mkdir(exist_ok=True)
    environment = os.environ | hub.environment(home) | {"HFTOOLS_DATA": ""} | variables
    done = subprocess.run(
        [sys.executable, "-c", script, argument], env=environment, cwd=home, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done


def train(name, folder):
    recipe, *flags = RECIPES[name]
    script = Path(__file__).parents[2] / "recipes" / f"{recipe}.py"
    return [str(script), *flags, "--output_dir", str(folder), "--max_steps", "2", "--use_cpu"]


def stock(hub, folder):
    base = save_tiny_model(folder)
    hub.repos["ada/base"] = Repo({path.name: path.read_bytes() for path in base.iterdir()})
    rows = [{"text": row["text"], "label": row["task_1"]} for row in sample_rows()[::5]]
    rows += [{"text": f"{PRIVATE_POST} {number}", "label": "HOF"} for number in range(10)]
    hub.repos["datasets/ada/posts"] = Repo({"train.jsonl": "\n".join(map(json.dumps, rows)).encode()})
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("glove.6B.50d.txt", "".join(f"{word}{' 0.5' * 50}\n" for word in ("you", "idiot", "zyzzyva")))
    hub.repos["stanfordnlp/glove"] = Repo({"glove.6B.zip": archive.getvalue()})


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trip")
    with FakeHub() as hub:
        stock(hub, folder / "base")
        upload = ["--push_to_hub", "--hub_token", WRITE_TOKEN, "--hub_model_id"]
        commands = [[*train(name, folder / name), *upload, f"ada/{name}"] for name in RECIPES]
        training = python(TRAIN, json.dumps(commands), hub, folder / "author")
        answers = json.loads(python(USE, POST, hub, folder / "reader").stdout)
        yield SimpleNamespace(hub=hub, folder=folder, log=training.stdout + training.stderr, answers=answers)


@pytest.mark.parametrize("name", ["bert", "lstm"])
def test_a_pushed_classifier_answers_alike_without_hftools(trip, name):
    (row,) = hftools.load(trip.folder / name, fp32=True).predict([POST])
    assert trip.answers[name] == pytest.approx(row["scores"], abs=1e-4)


def test_a_pushed_tagger_answers_alike_without_hftools(trip):
    (row,) = hftools.load(trip.folder / "atlantis", fp32=True).predict([POST])
    assert trip.answers["atlantis"] == [[span["start"], span["end"]] for span in row["spans"]]


def test_glove_and_the_data_set_came_from_the_hub(trip):
    assert "zyzzyva" in (trip.folder / "lstm/tokenizer.json").read_text()
    assert json.loads((trip.folder / "lstm/metrics.json").read_bytes())["data"]["name"] == "ada/posts"


@pytest.mark.parametrize("name", RECIPES)
def test_an_upload_is_private_and_holds_no_post_link_mention_path_or_token(trip, name):
    repo = trip.hub.repos[f"ada/{name}"]
    assert repo.private
    assert ("adapter/adapter_model.safetensors" in repo.files) == (name == "bert")
    posts = [row["text"] for row in sample_rows() if len(row["text"]) > 30]
    secrets = [*posts, "secretperson", "secretpath", str(trip.folder), WRITE_TOKEN]
    assert not [(file, text) for file, content in repo.files.items() for text in secrets if text.encode() in content]


def test_the_token_is_neither_printed_nor_saved(trip):
    assert WRITE_TOKEN not in trip.log
    assert not [path for path in trip.folder.rglob("*") if path.is_file() and WRITE_TOKEN.encode() in path.read_bytes()]


def test_everything_works_again_offline_from_the_cache(trip):
    trip.hub.requests.clear()
    commands = [train(name, trip.folder / f"offline-{name}") for name in ("bert", "lstm")]
    python(TRAIN, json.dumps(commands), trip.hub, trip.folder / "author", HF_HUB_OFFLINE="1")
    answers = python(USE, POST, trip.hub, trip.folder / "reader", HF_HUB_OFFLINE="1").stdout
    assert json.loads(answers) == trip.answers
    for name in ("bert", "lstm"):
        online, offline = (trip.folder / run / "model.safetensors" for run in (name, f"offline-{name}"))
        assert online.read_bytes() == offline.read_bytes()
    assert trip.hub.requests == []
