import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import huggingface_hub
import pytest
from datasets import ClassLabel, Dataset, config

from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus
from hftools.data.known import KNOWN, known_file
from hftools.data.schema import Task
from hftools.errors import UserError
from tests.data.tables import labelled_rows, write_csv, write_text

HEADER = ("id", "text", "label")


def load(dataset, task=Task.SINGLE_LABEL, **flags):
    return load_corpus(DataArguments(dataset=dataset, **flags), task)


@pytest.fixture
def local_copies(tmp_path, monkeypatch):
    monkeypatch.setenv("HFTOOLS_DATA", str(tmp_path))
    for name, labels in (("olid", ("HOF", "NOT")), ("dynahate", ("1", "0"))):
        (tmp_path / name).mkdir()
        for split in ("train", "dev", "test"):
            write_csv(tmp_path / name / f"{split}.csv", [HEADER, *labelled_rows(10, labels, f"{name} {split}")])
    return tmp_path


def test_a_mix_maps_labels_and_keeps_each_sets_splits(local_copies):
    own = write_csv(local_copies / "own.csv", [HEADER, *labelled_rows(20, ("hate", "nothate"), "olid test")])
    corpus = load("olid,dynahate", train_file=str(own), label_map="olid:HOF=hate,NOT=nothate,HOFF=hate")
    assert (corpus.labels, corpus.name) == (["hate", "nothate"], "own.csv + olid + dynahate")
    assert corpus.splits.num_rows == {"train": 26, "validation": 22, "test": 22}
    assert corpus.splits["test"][10] == {
        "id": "dynahate:dynahate test0",
        "text": "dynahate test number 0 here",
        "label": 0,
        "source": "dynahate",
    }
    assert "Zampieri" in corpus.credit
    assert "Removed training posts that are also in the test data: 10." in corpus.notes
    assert "--label_map names labels that no post has: 'HOFF'." in corpus.notes


def test_the_users_test_file_replaces_those_of_the_data_sets(local_copies):
    test = write_csv(local_copies / "mine.csv", [HEADER, *labelled_rows(3)])
    assert load("olid", test_file=str(test)).splits["test"]["id"] == ["post0", "post1", "post2"]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("hatecheck", "evaluation only"),
        ("hasoc", "on registration, at https"),
        ("hatenorm", "on registration, at https"),
        ("mhs", "posts.csv is missing. Save"),
        ("davidson", "labeled_data.csv is missing"),
        ("oild", "one of cad, civil"),
    ],
)
def test_data_sets_that_cannot_be_used(local_copies, dataset, message):
    with pytest.raises(UserError, match=message):
        load(dataset)


def test_a_hub_layout_with_class_names_and_hidden_test_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(config, "HF_HUB_OFFLINE", True)
    for split, labels in (("train", (0, 1)), ("test", (-1,))):
        rows = Dataset.from_list([dict(zip(HEADER, row, strict=True)) for row in labelled_rows(20, labels, split)])
        rows.cast_column("label", ClassLabel(names=["normal", "abusive"])).to_parquet(tmp_path / f"set/{split}.parquet")
    corpus = load(str(tmp_path / "set"))
    assert corpus.labels == ["normal", "abusive"]
    assert all(text.startswith("train") for text in corpus.splits["test"]["text"])
    assert any("has no labels" in note for note in corpus.notes)


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """The address of a loopback server of `tmp_path`."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("HFTOOLS_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda _, name: tmp_path / "cache" / name)
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_a_published_file_is_checked_and_downloaded_once(tmp_path, publisher, monkeypatch):
    published = write_csv(tmp_path / "test_suite_cases.csv", [HEADER])
    content = published.read_bytes()
    for name in ("hatecheck", "davidson"):
        monkeypatch.setitem(KNOWN, name, replace(KNOWN[name], url=publisher))
    with pytest.raises(UserError, match=r"Could not download hatecheck .*SHA256.*HFTOOLS_DATA"):
        known_file("hatecheck", "test")
    assert not list((tmp_path / "cache").rglob("*.csv"))
    file = replace(KNOWN["hatecheck"].files["test"][0], sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(KNOWN, "hatecheck", replace(KNOWN["hatecheck"], files={"test": [file]}))
    assert known_file("hatecheck", "test").read_bytes() == content
    published.unlink()
    assert known_file("hatecheck", "test").read_bytes() == content
    with pytest.raises(UserError, match=r"Could not download davidson .*404.*HFTOOLS_DATA"):
        known_file("davidson", "train")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="HF_HUB_OFFLINE"):
        known_file("davidson", "train")


def test_a_users_description_downloads_too(tmp_path, publisher):
    write_csv(tmp_path / "v1.csv", [HEADER, *labelled_rows()])
    path = write_text(tmp_path / "forum.yaml", f"url: {publisher}\nfiles:\n  train: {{path: a.csv, remote: v1.csv}}")
    assert sum(load(str(path)).splits.num_rows.values()) == 40


@pytest.mark.parametrize(
    ("name", "task", "labels", "test_posts"),
    [
        ("olid", Task.SINGLE_LABEL, 2, 860),
        ("davidson", Task.SINGLE_LABEL, 3, 4856),
        ("jigsaw", Task.MULTI_LABEL, 6, 1386),
        ("dynahate", Task.SINGLE_LABEL, 2, 2000),
        ("toxic_spans", Task.TAGGING, 1, 2000),
        ("vihos", Task.TAGGING, 1, 1106),
    ],
)
def test_the_real_data_sets(real_data, name, task, labels, test_posts):
    corpus = load(name, task)
    assert (corpus.task, len(corpus.labels), len(corpus.splits["test"])) == (task, labels, test_posts)
