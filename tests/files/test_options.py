import ast
from pathlib import Path

import pandas as pd
import pytest
from datasets import Dataset

import hftools.files
from hftools.data.posts import read_posts
from hftools.errors import UserError
from hftools.files.memory import InMemory
from hftools.files.options import TableOptions
from tests.data.tables import write_text

PARTS = "n,text,part,lang\n1,a,train,en\n2,b,Test ,en\n3,c,dev,en\n4,d,test,de\n"


def read(source, need_ids=False, **flags):
    return [(post.id, post.text) for post in read_posts(source, TableOptions.from_flags(**flags), need_ids=need_ids)]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", '7\t"so, so\n8\ttext\n'), ("a.tsv", '7,"""so, so"\n8,text\n'), ("a.csv", '7;"""so, so"\n8;text\n')],
)
def test_a_file_with_no_header_is_read_under_the_names_given(tmp_path, name, content):
    assert read(write_text(tmp_path / name, content), column_names="id, text") == [("7", '"so, so'), ("8", "text")]


def test_one_name_reads_whole_lines(tmp_path):
    assert read(write_text(tmp_path / "a.txt", "a\tb\n"), column_names="said") == [("0", "a\tb")]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "text\ncafé’s\n"), ("a.json", '[{"text": "café’s"}]')])
def test_a_declared_encoding(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("cp1252"))
    assert read(tmp_path / name, encoding="cp1252") == [("0", "café’s")]


def test_conditions_on_one_column_are_alternatives_and_on_two_must_both_hold(tmp_path):
    where = ["part=test", "PART=dev", "lang=en"]
    assert read(write_text(tmp_path / "a.csv", PARTS), id_column="n", where=where) == [("2", "b"), ("3", "c")]


@pytest.mark.parametrize("kind", [pd.DataFrame, Dataset.from_dict])
def test_data_in_memory_follows_the_options(kind):
    data = InMemory("data", kind({"a": [5, 6], "b": ["hi", "bye"], "c": [True, False]}))
    assert read(data, column_names="n,text,kept", id_column="n", where=["kept=true"]) == [("5", "hi")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"where": ["part"]}, "COLUMN=VALUE"),
        ({"where": ["part=tset"]}, "no row matches.*'train'"),
        ({"where": ["split=test"]}, "no column 'split'.*--where"),
        ({"id_column": "key"}, "no column 'key'.*--id_column"),
        ({"column_names": "a,a"}, "each column once"),
        ({"column_names": "text,b,c,d,e"}, "row 1: expected 5 cells"),
        ({"encoding": "hex"}, "--encoding such as"),
        ({"encoding": "utf-16"}, "--encoding"),
    ],
)
def test_declarations_that_do_not_fit_are_refused(tmp_path, flags, message):
    with pytest.raises(UserError, match=message):
        read(write_text(tmp_path / "a.csv", PARTS), **flags)


def test_a_submission_is_numbered_only_if_no_column_could_be_its_ids(tmp_path):
    assert read(write_text(tmp_path / "a.csv", "text,lang\na,en\nb,en\n"), need_ids=True) == [("0", "a"), ("1", "b")]
    indexed = write_text(tmp_path / "b.csv", ",text\n5,a\n6,b\n")
    with pytest.raises(UserError, match="--id_column ''"):
        read(indexed, need_ids=True)
    assert read(indexed, need_ids=True, id_column="") == [("5", "a"), ("6", "b")]
    with pytest.raises(UserError, match="row 3: expected an id"):
        read(write_text(tmp_path / "c.csv", "id,text\n1,a\n,b\n"), need_ids=True)


def test_the_files_package_imports_nothing_above_it():
    trees = [ast.parse(path.read_text()) for path in Path(hftools.files.__file__).parent.glob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {name.split(".")[1] for name in modules if name.startswith("hftools.")} == {"errors", "files"}


def test_a_dataframes_named_index_is_a_column():
    frame = pd.DataFrame({"id": [7, 5], "text": ["hi", "bye"], "lang": "en"})
    for indexed in (frame.set_index("id"), frame.set_index("id", drop=False), frame.set_index(["lang", "id"])):
        assert read(InMemory("data", indexed), need_ids=True) == [("7", "hi"), ("5", "bye")]
    assert read(InMemory("data", frame.set_index("id")), column_names="lang,text") == [("7", "en"), ("5", "en")]


def test_a_dataframes_tuples_and_sets_are_lists():
    frame = pd.DataFrame({"text": list("abc"), "labels": [("rude", "mean"), {"rude", "mean"}, ()]})
    cells = [post.columns["labels"] for post in read_posts(InMemory("data", frame))]
    assert cells == [["rude", "mean"], ["mean", "rude"], []]


def test_a_dataframe_that_repeats_a_column_is_refused():
    with pytest.raises(UserError, match="several columns are named 'label'"):
        read(InMemory("data", pd.DataFrame([["hi", 0, 1]], columns=["text", "label", "label"])))
