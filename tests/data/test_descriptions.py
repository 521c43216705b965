import json
import re

import pytest

from hftools.data.arguments import DataArguments
from hftools.data.converters import civil, hatexplain
from hftools.data.corpus import load_corpus, make_folds
from hftools.data.known import KNOWN
from hftools.data.schema import UNKNOWN, Task
from hftools.errors import UserError
from tests.data.tables import labelled_rows, write_csv, write_text


@pytest.fixture
def describe(tmp_path):
    kinds = [("hateful", "women,other", 3), ("rude", "", 1), ("fine", "none", 0), ("unsure", "faith", 0)]
    rows = [(f"forum {n}", *kinds[n % 4]) for n in range(80)]
    write_csv(tmp_path / "forum.csv", [("text", "verdict", "targets", "threats"), *rows])
    write_csv(tmp_path / "chat.csv", [("id", "text", "label"), *labelled_rows(100, ("spam", "ok"), "chat")])

    def load(text, task=Task.MULTI_LABEL, for_folds=False, **flags):
        arguments = DataArguments(dataset=str(write_text(tmp_path / "mine.yaml", text)), **flags)
        return load_corpus(arguments, task, for_folds=for_folds)

    return load


def targets(corpus):
    return {row["text"]: row[corpus.task.column] for split in corpus.splits.values() for row in split}


MIX = """
sources:
  - name: forum
    credit: Its moderators
    terms: private
    files: {train: forum.csv}
    labels:
      hate: {yes: {verdict: hateful}, unknown: {verdict: unsure}}
      toxic: {yes: [{verdict: [hateful, rude]}, {threats: ">= 2"}], no: {verdict: fine}}
      target_gender: {yes: {verdict: hateful, targets: [women, men]}}
      calm: {yes: {targets: {only: [none, other]}}}
  - {name: chat, files: {train: chat.csv}}
"""


def test_rules_map_columns_onto_labels_and_a_mix_is_their_union(describe):
    corpus, u = describe(MIX), UNKNOWN
    assert (corpus.name, corpus.labels) == ("mine", ["hate", "toxic", "target_gender", "calm", "spam"])
    found = targets(corpus)
    expected = [[1, 1, 1, 0, u], [0, 1, u, u, u], [0, 0, 0, 1, u], [u, u, 0, 0, u]]
    assert [found[f"forum {n}"] for n in range(4)] == expected
    assert [found[f"chat number {n} here"] for n in range(2)] == [[u, u, u, u, 1], [u, u, u, u, 0]]
    assert "forum:forum.csv: no row has the rules' values 'targets=men': 1." in corpus.notes
    facts = corpus.source_facts()[0]
    assert (facts["credit"], facts["terms"], facts["train"] + facts["validation"] + facts["test"]) == (
        "Its moderators",
        "private",
        80,
    )


def test_the_users_test_file_knows_only_its_own_labels(describe, tmp_path):
    test = write_csv(tmp_path / "t.csv", [("text", "label"), ("one post", "hate"), ("another", "nothate")])
    assert describe(MIX, test_file=str(test)).splits["test"]["labels"] == [[1, *[UNKNOWN] * 4], [0, *[UNKNOWN] * 4]]


def test_sets_of_different_classes_are_united_but_the_users_file_must_be_mapped(describe, tmp_path):
    other = write_csv(tmp_path / "other.csv", [("id", "text", "label"), *labelled_rows()])
    corpus = describe("sources: [{files: {train: chat.csv}}, {files: {train: other.csv}}]", Task.SINGLE_LABEL)
    assert (corpus.labels, targets(corpus)["post number 1 here"]) == (["spam", "HOF"], [UNKNOWN, 0])
    with pytest.raises(UserError, match="need the same labels"):
        describe("files: {train: chat.csv}", Task.SINGLE_LABEL, train_file=str(other))


@pytest.mark.parametrize(
    ("keys", "sizes"),
    [
        ("cap: 30", (30, 20)),
        ("weight: 0.5", (34, 20)),
        ("cap: 10, weight: 2.5", (25, 20)),
        ("held_out_cap: 6", (68, 6)),
    ],
)
def test_caps_and_weights(describe, keys, sizes):
    splits = describe(f"sources: [{{files: {{train: chat.csv}}, {keys}}}]").splits
    assert (len(splits["train"]), len(splits["test"])) == sizes


def test_each_fold_is_weighted_once(describe):
    corpus = describe("{files: {train: chat.csv}, weight: 2}", for_folds=True)
    sizes = [fold.splits.num_rows for fold in make_folds(corpus, 2, DataArguments())]
    assert sizes == [{"train": 84, "validation": 8, "test": 50}] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("files: {train: chat.csv}\nlabel_colum: x", "mine.yaml: expected one of the keys .*'label_colum'"),
        ("files: {dev: chat.csv}", "files: expected one of the keys 'train'"),
        ("files: {test: chat.csv}", "Expected `train`"),
        ("files: {train: gone.csv}", "gone.csv: expected a file"),
        ("files: {train: {path: chat.csv, sha256: abc}}", "SHA-256 abc"),
        ("{files: {train: chat.csv}, weight: much}", "weight: expected a number"),
        ("{files: {train: chat.csv}, labels: {a: {maybe: {x: y}}}}", "keys yes, no and unknown"),
        ("{files: {train: chat.csv}, labels: {a: {yes: {x: y}}}}", "there is no column 'x'"),
        ("{sources: [olid], cap: 5}", "'cap' would do nothing"),
        ("sources: [{cap: 5}]", "source 1: expected `dataset` or `files`"),
        ("sources: [mine.yaml]", "includes itself"),
        ("credit: me", "found neither"),
        ("[a, b]", "key: value"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_faulty_description_is_explained(describe, text, message):
    with pytest.raises(UserError, match=message):
        describe(text)


def test_every_download_is_pinned_to_a_commit_or_a_checksum():
    def is_pinned(known):
        return re.search("[0-9a-f]{40}", known.url) or all(file.sha256 for own in known.files.values() for file in own)

    assert [name for name, known in KNOWN.items() if known.url and not is_pinned(known)] == ["jigsaw"]


def test_hatexplain_as_published_with_three_annotators(tmp_path):
    def post(votes, rationales):
        annotators = [{"label": label, "target": target} for label, target in votes]
        return {"post_tokens": ["those", "dim", "fools", "again"], "annotators": annotators, "rationales": rationales}

    hateful = [("offensive", ["Other"]), ("hatespeech", ["Women", "Men"]), ("hatespeech", ["Women"])]
    posts = {
        "a": post(hateful, [[1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 0], [1, 1]]),
        "b": post([("normal", ["None"])] * 3, []),
        "c": post([(label, ["None"]) for label in ("normal", "offensive", "hatespeech")], []),
    }
    divisions = write_text(tmp_path / "divisions.json", '{"train": ["a"], "val": ["b"], "test": []}')
    rows, counts = hatexplain(write_text(tmp_path / "dataset.json", json.dumps(posts)), divisions)
    assert [(row["label"], row["targets"], row["split"], row["spans"]) for row in rows] == [
        ("hatespeech", ["Women"], "train", [{"start": 6, "end": 15, "label": "HATE"}]),
        ("normal", ["None"], "val", []),
    ]
    assert sorted(counts.values()) == [1, 1, 2]


def test_civil_gives_each_labels_share_of_raters(tmp_path):
    comments = write_text(tmp_path / "c.csv", "comment_id,comment_text\n7,you dim fool\n")
    raters = write_text(tmp_path / "a.csv", "annotation,comment_id,not toxic\n0,7,False\n1,7,False\n2,7,True\n")
    spans = write_text(tmp_path / "s.csv", "annotation,type,start,end\n0,Insult,4,13\n1,Threat,8,12\n")
    [row], counts = civil(comments, raters, spans)
    assert (row["toxic"], row["insult"], row["obscene"], sum(counts.values())) == (2 / 3, 1 / 3, 0, 1)
    assert row["spans"] == [{"start": 8, "end": 12, "label": "HATE"}]
