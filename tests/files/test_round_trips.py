"""Whatever the csv module, pandas or our own writers save is read back exactly."""

import csv

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hftools.data.posts import Post
from hftools.data.tables import read_table
from hftools.data.writers import write_predictions
from tests.data.tables import write_csv

PIECES = [*"a1 ,;|\"'=@-\t\n\r\0é", "text", "comment", "id", "null", "\r\n"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
HEADERS = st.lists(st.sampled_from(["id", "label", "a, b", "two\nlines"]), unique=True, max_size=3).flatmap(
    lambda names: st.permutations(["text", *names])
)
RESULTS = [
    {"prediction": "HOF", "scores": {"HOF": 0.75, "NOT": 0.25}},
    {"spans": [{"start": 0, "end": 1, "text": "a", "label": "HATE", "score": 0.5}]},
    {"spans": []},
]


@st.composite
def tables(draw):
    """A header and rows. Rows that are empty or repeat the header are skipped by rule, so there are none."""
    header = draw(HEADERS)
    row = st.lists(CELLS, min_size=len(header), max_size=len(header))
    kept = row.filter(lambda cells: len(cells) == 1 or ("".join(cells).strip() and cells != header))
    return header, draw(st.lists(kept, min_size=1, max_size=4))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


def assert_reads_back(path, header, rows):
    table = read_table(path)
    found = [[row.values[name] for name in header] for row in table.rows]
    # Such a TSV file is also an unquoted one, byte for byte. It is read so, with a note.
    assume(not any("each line is a whole row" in note for note in table.notes) or "prediction" in table.columns)
    assert found == rows


@settings(deadline=None)
@given(tables(), st.sampled_from(",;|\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_the_csv_module(folder, table, delimiter, quoting):
    header, rows = table
    assert_reads_back(write_csv(folder / "a.csv", [header, *rows], delimiter=delimiter, quoting=quoting), *table)


@settings(deadline=None)
@given(tables(), st.sampled_from(["csv", "parquet", "records", "columns", "index", "split", "table"]), st.booleans())
def test_pandas(folder, table, kind, index):
    header, rows = table
    frame, path = pd.DataFrame(rows, columns=header), folder / f"a.{kind if kind in ('csv', 'parquet') else 'json'}"
    if kind == "csv":
        # Before Python 3.13 a final carriage return is left unquoted, where it is half of a Windows line end.
        assume(not any(cells[-1].endswith("\r") for cells in rows))
        frame.to_csv(path, index=index)
    elif kind == "parquet":
        frame.to_parquet(path, index=index)
    else:
        frame.to_json(path, orient=kind)
    assert_reads_back(path, header, rows)


@settings(deadline=None)
@given(tables(), st.sampled_from(["csv", "tsv", "jsonl", "parquet", "csv.gz"]), st.sampled_from(RESULTS))
def test_our_own_output(folder, table, suffix, result):
    header, rows = table
    posts = [Post("", "", dict(zip(header, cells, strict=True))) for cells in rows]
    write_predictions([(post, result) for post in posts], folder / f"out.{suffix}")
    assert_reads_back(folder / f"out.{suffix}", header, rows)
