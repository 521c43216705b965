import csv
import gzip
import json

import pyarrow.parquet
import pytest

from hftools.data import writers
from hftools.data.posts import Post, read_posts
from hftools.data.writers import write_predictions
from hftools.errors import UserError
from hftools.files import writing

CLASSIFIED = {"prediction": "HOF", "scores": {"HOF": 0.75, "NOT": 0.25}}
TAGGED = {"spans": [{"start": 4, "end": 12, "text": "dim fool", "label": "HATE", "score": 0.5}]}


def post(text="you dim fool", **columns):
    return Post("7", text, {"text": text, **columns})


def read_csv(path, **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def test_json_lines_keep_columns_digits_and_odd_characters(tmp_path):
    row = post("é\ud83d\0", id=1123757263427186691, prediction="old", input_prediction="older")
    assert write_predictions([(row, CLASSIFIED)] * 2, tmp_path / "out.jsonl.gz", None) == 2
    written = json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()[0])
    kept = {"text": row.text, "id": 1123757263427186691, "input_input_prediction": "old", "input_prediction": "older"}
    assert written == kept | CLASSIFIED


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_spreadsheet_cells_stay_text(tmp_path, name, delimiter):
    risky = ["=1+1", "'=1+1", "@user hi", "+a", "-2+3", "\tx", " =A1"]
    safe = ["-1.5", "a=b", "one\rtwo\0", ""]
    write_predictions([(post(text, **{"=x": 1}), CLASSIFIED) for text in risky + safe], tmp_path / name, None)
    rows = read_csv(tmp_path / name, delimiter=delimiter)
    assert [row["text"] for row in rows] == [f"'{text}" for text in risky] + safe
    assert list(rows[0]) == ["text", "'=x", "prediction", "score_HOF", "score_NOT"]


def test_parquet_types_suit_rows_after_the_first_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_BATCH_ROWS", 1)
    results = [(post(note=None, id=2**70), {"spans": []}), (post("\ud83d", note=3, id=1), TAGGED)]
    write_predictions(results, tmp_path / "out.parquet", None)
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"text": "you dim fool", "note": None, "id": str(2**70), "spans": []},
        {"text": "\ufffd", "note": "3", "id": "1", **TAGGED},
    ]


@pytest.mark.parametrize(
    ("name", "late", "message"), [("out.csv", {"new": 1}, "'new' is in none"), ("out.parquet", {"n": 1.5}, "its type")]
)
def test_a_late_change_of_columns_is_refused_and_not_lost(tmp_path, monkeypatch, name, late, message):
    monkeypatch.setattr(writing, "_BATCH_ROWS", 1)
    with pytest.raises(UserError, match=message):
        write_predictions([(post(n=1), CLASSIFIED), (post(**late), CLASSIFIED)], tmp_path / name, None)


@pytest.mark.parametrize(
    ("format", "result", "expected"),
    [
        ("hasoc", CLASSIFIED, "id,label\n7,HOF\n"),
        ("bio", TAGGED, "you\tO\ndim\tB-HATE\nfool\tI-HATE\n\n"),
        ("semeval", TAGGED, "0\t[4, 5, 6, 7, 8, 9, 10, 11]\n"),
    ],
)
def test_submission_layouts(capsys, format, result, expected):
    write_predictions([(post(), result)], None, format)
    assert capsys.readouterr().out == expected


def test_submitted_ids_are_exact_or_refused(capsys):
    write_predictions([(post()._replace(id=id), CLASSIFIED) for id in ("-aB3x", "007")], None, "hasoc")
    assert capsys.readouterr().out == "id,label\n-aB3x,HOF\n007,HOF\n"
    with pytest.raises(UserError, match="as a formula"):
        write_predictions([(post()._replace(id="=SUM(A1)"), CLASSIFIED)], None, "hasoc")


def test_a_bio_file_is_read_back(tmp_path):
    write_predictions([(post(), TAGGED), (post("# is a sign"), {"spans": []})], tmp_path / "out.bio", None)
    assert [row.text for row in read_posts(tmp_path / "out.bio")] == ["you dim fool", "# is a sign"]


@pytest.mark.parametrize(
    ("name", "format", "result"), [("out", "hasoc", TAGGED), ("out", "bio", CLASSIFIED), ("out.xlsx", None, CLASSIFIED)]
)
def test_a_format_that_does_not_fit_is_refused(tmp_path, name, format, result):
    with pytest.raises(UserError, match="jsonl"):
        write_predictions([(post(), result)], tmp_path / name, format)


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path, format):
    def interrupted():
        yield from [(post(), CLASSIFIED)] * 2500
        raise KeyboardInterrupt

    output = tmp_path / "out"
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_predictions(interrupted(), output, format)
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")


@pytest.mark.parametrize("format", writers.FORMATS)
def test_no_posts_give_a_file_with_no_rows(tmp_path, format):
    assert write_predictions([], tmp_path / "out", format) == 0
    assert (tmp_path / "out").exists()
