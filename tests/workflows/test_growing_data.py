"""Training on from an earlier run, and on several files."""

import json
import shutil

import pandas as pd
import pytest

import hftools
from hftools.data.arguments import DataArguments
from hftools.data.corpus import load_corpus, make_folds
from hftools.data.duplicates import digest
from hftools.data.schema import Task
from hftools.errors import UserError
from hftools.workflows.ancestry import history_of
from hftools.workflows.comparison import compare
from hftools.workflows.flags import parse_flags
from hftools.workflows.hub import shared_files
from hftools.workflows.ownership import HISTORY_FILE
from tests.data.tables import labelled_rows, write_csv, write_text
from tests.runs import train

TASK = Task.SINGLE_LABEL


def posts(folder, count, name="posts.csv", topic="post"):
    return str(write_csv(folder / name, [("id", "text", "label"), *labelled_rows(count, topic=topic)]))


def after(model, **flags):
    return load_corpus(DataArguments(**flags), TASK, history_of([str(model)] if model else [], TASK))


def ids(corpus, *splits):
    return {identifier for split in splits for identifier in corpus.splits[split]["id"]}


@pytest.fixture(scope="module")
def family(tiny_encoder, tmp_path_factory):
    """A run on 100 posts, one that went on from it with 160, and the splits of each."""
    folder, model, corpora = tmp_path_factory.mktemp("family"), tiny_encoder, []
    for name, count in (("first", 100), ("second", 160)):
        corpora.append(after(model, train_file=posts(folder, count)))
        train("hasoc_task1", folder / name, "--train_file", posts(folder, count), "--model", model, "--max_steps", 1)
        model = folder / name
    return folder, *corpora


@pytest.fixture
def unlisted(family, tmp_path):
    """The first run as format 1 stored it."""
    return shutil.copytree(family[0] / "first", tmp_path / "first", ignore=shutil.ignore_patterns(HISTORY_FILE))


def test_nothing_that_an_ancestor_learnt_is_held_out(family, tmp_path):
    folder, first, second = family
    assert {*json.loads((folder / "second/test_predictions.json").read_bytes())["ids"]} == ids(second, "test")
    assert ids(first, "test") < ids(second, "test") and len(ids(second, "test")) == 32
    third = after(folder / "second", train_file=posts(tmp_path, 240), split_seed=5)
    learnt = ids(first, "train") | ids(second, "train")
    for corpus in (third, *make_folds(third, 3, DataArguments())):
        assert learnt.isdisjoint(ids(corpus, "validation", "test"))
        assert ids(second, "validation").isdisjoint(ids(corpus, "test"))


def test_an_unchanged_file_keeps_its_splits(family, unlisted, tmp_path):
    for model in (family[0] / "first", unlisted):
        assert after(model, train_file=posts(tmp_path, 100)).fingerprints() == family[1].fingerprints()


def test_learnt_posts_leave_a_given_test_file(family, tmp_path):
    files = {"train_file": posts(tmp_path, 50, topic="new"), "test_file": posts(tmp_path, 100, "test.csv")}
    assert "Removed test posts that --model has learnt from: 68." in after(family[0] / "first", **files).notes


def test_the_runs_are_compared_on_the_posts_that_both_were_tested_on(family):
    assert "(20, 32 posts), so scores are on the 20 that" in compare([family[0] / "first", family[0] / "second"])


def test_only_hashes_are_kept_and_never_uploaded(family):
    run = family[0] / "second"
    assert "number" not in (run / HISTORY_FILE).read_text() and HISTORY_FILE not in shared_files(run)


def test_after_a_run_with_no_list_only_its_test_posts_are_held_out(family, unlisted, tmp_path):
    grown = after(unlisted, train_file=posts(tmp_path, 160))
    assert ids(grown, "validation", "test") == ids(family[1], "test")
    assert len(after(unlisted, train_file=posts(tmp_path, 160, topic="other")).splits["test"]) == 32
    assert len(after(unlisted, train_file=posts(tmp_path, 160), all_posts_new=True).splits["test"]) == 32
    with pytest.raises(UserError, match="--all_posts_new needs"):
        after(family[0] / "first", train_file=posts(tmp_path, 160), all_posts_new=True)


def test_a_run_with_no_list_may_have_been_tested_on_what_its_parent_learnt(family, unlisted, tmp_path):
    child = shutil.copytree(unlisted, tmp_path / "child")
    record = json.loads((child / "run.json").read_bytes())
    record["arguments"]["model"], record["fingerprints"] = str(unlisted), {}
    (child / "run.json").write_text(json.dumps(record))
    predictions = json.loads((child / "test_predictions.json").read_bytes())
    predictions["digests"] = [digest(text) for _, text, _ in labelled_rows(160)]
    (child / "test_predictions.json").write_text(json.dumps(predictions))
    assert ids(after(child, train_file=posts(tmp_path, 200)), "validation", "test") <= ids(family[1], "test")


def test_a_run_with_no_list_and_its_own_test_file_needs_a_validation_file(unlisted, tmp_path):
    record = json.loads((unlisted / "run.json").read_bytes())
    record["arguments"]["test_file"] = "test.csv"
    (unlisted / "run.json").write_text(json.dumps(record))
    files = {"train_file": posts(tmp_path, 50, topic="a"), "test_file": posts(tmp_path, 9, "test.csv", "b")}
    with pytest.raises(UserError, match="Pass --validation_file with"):
        after(unlisted, **files)
    assert len(after(unlisted, **files, validation_file=posts(tmp_path, 9, "dev.csv", "c")).splits["train"]) == 50


def test_repeated_flags_are_kept_or_refused(tmp_path):
    def parse(*words):
        return parse_flags(list(map(str, words)), None, {}, [])

    config = write_text(tmp_path / "a.yaml", "train_file: ['a,1.csv', b.csv]\ncolumn_names: [text, label]")
    assert parse(config) == {"train_file": ["a,1.csv", "b.csv"], "column_names": "text,label"}
    assert parse(config, "--train_file", "c.csv")["train_file"] == "c.csv"
    assert parse("--dataset", "a", "--dataset", "b") == {"dataset": "a,b"}
    with pytest.raises(UserError, match="one --test_file"):
        parse("--test_file", "a", "--test_file", "b")


def test_a_size_is_refused_where_the_data_has_that_split(tmp_path):
    files = ["--train_file", posts(tmp_path, 40), "--test_file", posts(tmp_path, 4, "test.csv", "other")]
    with pytest.raises(SystemExit, match="--test_size would do nothing"):
        train("hasoc_task1", tmp_path / "run", *files, "--test_size", 0.3, "--model", "bow-lr")


def test_a_mix_of_different_labels_is_scored_by_source(tmp_path, capsys):
    frame = pd.DataFrame(labelled_rows(60, ("spam", "ok"), "chat"), columns=["id", "text", "label"])
    data = [posts(tmp_path, 60), frame]
    run = hftools.train("jigsaw", data, model="bow-lr", num_train_epochs=1, output_dir=tmp_path / "run")
    by_source = run.metrics["test"]["by_source"]
    assert {name: own["examples"] for name, own in by_source.items()} == {"posts.csv": 12, "train_data": 12}
    assert [own["support"] for own in by_source["train_data"]["per_class"].values()] == [0, 6]
    card, report = ((run.path / name).read_text() for name in ("README.md", "report.html"))
    assert "| posts.csv | 12 |" in card and "Source by source" in report and str(tmp_path) not in card
    assert "\ntrain_data  " in capsys.readouterr().err
