import gzip
import io
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl import Workbook

from hftools.data.posts import read_posts
from hftools.data.schema import MAX_POST_CHARACTERS
from hftools.errors import UserError
from hftools.files import json_files, text_files
from hftools.files.options import TableOptions
from tests.data.tables import write_csv, write_jsonl, write_text

HEADER = ("tweet_id", "text", "task1")
ROWS = [
    ("1123757263427186690", 'what a "clown", really', "HOF"),
    ("1123757263427186691", "null", "NOT"),
    ("1123757263427186692", "=schön; अच्छा\nsecond line", "NOT"),
]
EXPECTED = [row[:2] for row in ROWS]
RECORDS = [{"tweet_id": int(number), "text": text, "task1": label} for number, text, label in ROWS]


def read(path, **options):
    return [(post.id, post.text) for post in read_posts(path, TableOptions(**options))]


def texts(path):
    return [post.text for post in read_posts(path)]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("lineterminator", ["\n", "\r\n"])
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, delimiter, encoding, lineterminator):
    rows = [("Export of posts", "", ""), (), HEADER, ROWS[0], ("", "", ""), *ROWS[1:], ()]
    path = write_csv(tmp_path / "a.csv", rows, encoding, delimiter=delimiter, lineterminator=lineterminator)
    assert read(path) == EXPECTED


def test_carriage_returns_alone_can_end_lines(tmp_path):
    assert read(write_csv(tmp_path / "a.csv", [HEADER, *ROWS[:2]], lineterminator="\r")) == EXPECTED[:2]


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"version": 1, "data": RECORDS},
        {name: [record[name] for record in RECORDS] for name in HEADER},
        {"columns": HEADER, "data": [list(record.values()) for record in RECORDS]},
        [{"tweet": {"tweet_id": number, "full_text": text}} for number, text in EXPECTED],
        {name: dict(enumerate(record[name] for record in RECORDS)) for name in HEADER},
        {str(record["tweet_id"]): {"text": record["text"]} for record in RECORDS[::-1]},
    ],
)
def test_json_layouts_keep_every_digit_across_chunks(tmp_path, monkeypatch, document):
    monkeypatch.setattr(text_files, "_CHUNK_BYTES", 7)
    assert sorted(read(write_text(tmp_path / "a.json", json.dumps(document, indent=1, ensure_ascii=False)))) == EXPECTED


def test_json_lines_gzip_and_parquet(tmp_path):
    lines = write_jsonl(tmp_path / "a.jsonl", RECORDS)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.read_bytes()))
    pa.parquet.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    write_jsonl(tmp_path / "a.json", RECORDS)
    assert [read(tmp_path / f"a.{kind}") for kind in ("jsonl", "jsonl.gz", "parquet", "json")] == [EXPECTED] * 4


def test_a_workbook_is_read_from_the_sheet_with_the_posts(tmp_path):
    book = Workbook()
    book.active.append(["Notes for annotators"])
    sheet = book.create_sheet()
    for row in [["Posts"], [], HEADER, *ROWS]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == EXPECTED


@pytest.mark.parametrize(
    "posts",
    [
        ['"never closed', "plain", 'ends in one"'],
        ['"Quoted" and more', '"wholly quoted"', 'a "word" inside'],
        ["bare\rreturn", '"open', "last"],
    ],
)
def test_a_tsv_that_does_not_quote_keeps_its_quotes_and_rows(tmp_path, posts):
    lines = ["text_id\ttext\ttask_1", *(f"en_{n}\t{text}\tNOT" for n, text in enumerate(posts))]
    assert texts(write_text(tmp_path / "a.tsv", "\r\n".join(lines))) == posts


def test_a_bare_return_in_an_unquoted_csv_cell_is_text(tmp_path):
    assert texts(write_text(tmp_path / "a.csv", 'text,label\none\rtwo,NOT\nthree\rfour,"HOF"\n')) == [
        "one\rtwo",
        "three\rfour",
    ]


def test_plain_text_and_standard_input_are_one_post_a_line(tmp_path, monkeypatch):
    content = 'text, please\r\n\r\n"nan\r\nso am I'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    expected = [("0", "text, please"), ("1", ""), ("2", '"nan'), ("3", "so am I")]
    assert read(write_text(tmp_path / "a.txt", content)) == read("-") == expected


def test_a_txt_file_is_a_table_only_under_a_real_header(tmp_path):
    assert read(write_csv(tmp_path / "a.txt", [["Title"], HEADER, *ROWS], "utf-16", delimiter="\t")) == EXPECTED
    assert len(read(write_text(tmp_path / "b.txt", "hello\ncomment, post, message\nbye\n"))) == 3


def test_one_column_keeps_commas_and_empty_posts(tmp_path):
    assert texts(write_text(tmp_path / "a.csv", 'text\nwell, well\n""\n"a, b"\n')) == ["well, well", "", "a, b"]


def test_half_an_emoji_is_replaced_and_offsets_hold(tmp_path):
    assert texts(write_jsonl(tmp_path / "a.jsonl", [{"text": "a\ud83d\0b"}])) == ["a\ufffd\0b"]


def test_the_text_column_is_inferred_from_content_or_named(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("who", "said"), ("ann", "good morning"), ("bo", "good night")])
    assert read(path) == [("0", "good morning"), ("1", "good night")]
    assert read(path, text_column="WHO") == [("0", "ann"), ("1", "bo")]


def test_a_list_of_words_is_not_joined_into_a_sentence(tmp_path):
    assert len(read(write_text(tmp_path / "a.csv", "word\nfool\nflower\n"), text_column="word")) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'id,text,label\n1,fine,NOT\n2,"open,HOF\n3,lost,NOT\n', "row 3: a quote opens"),
        ("a.csv", b'id,text,label\n1,"open,HOF\n2,lost,NOT\n3,"a, b",NOT\n', "row 2: a quote opens"),
        ("a.txt", b"you fool\tHOF\tHOF\nfine day\tNOT\tNOT\n", "no header.*--column_names"),
        ("a.txt", b"7\tyou fool\n8\tfine day\n", "--column_names column_1,text"),
        ("a.csv", b"idiot,HOF\nhello there my friend,NOT\nnice day it is,NOT", "--column_names text,column_2"),
        ("a.txt", b"you idiot,HOF\nwell, hello,NOT\n", "may be posts or rows.*--column_names text,label"),
        ("a.txt", b"you idiot; HOF\nhello; NOT\n", "may be posts or rows"),
        ("a.txt", b"1|you idiot\n0|hello\n", "may be posts or rows"),
        ("a.csv", b"ann,hi there\nbo,good night\n", "--column_names column_1,text"),
        ("a.csv", b"you fool,comment\nfine day,post\nsuch a clown,comment\n", "--column_names text,column_2"),
        ("a.json", b'{"tweet": "hi", "replies": [{"tweet": "fool"}]}', "nested in 'replies'"),
        ("a.jsonl", b'{"text": "a"}\n' * 200 + b'{"text": "b", "more": [{"body": "c"}]}', "row 201: .*nested"),
        ("a.json", b'{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "several nested in 'train', 'test'"),
        ("a.csv", b'text,label\n"two\nlines",NOT\nwell, well,HOF\n', "row 4: expected 2 cells"),
        (
            "a.csv",
            b"you silly fool,HOF\na fine day,NOT\nsuch a clown,HOF\n",
            "may be data.*--column_names text,column_2",
        ),
        ("a.csv", b"you fool,toxic\nfine day,clean\nsuch a clown,toxic\n", "may be data"),
        ("a.csv", b"tweet,comment\nfirst one,second one\n", "--text_column.*\n  'tweet': 'first one'\n  'comment'"),
        ("a.csv", b"text,text\na,b\n", "2 columns are named 'text'"),
        ("a.csv", b"text,label\nfine,NOT\ncaf\xe9 au lait,NOT\n", "row 3: expected UTF-8.*CSV UTF-8.*--encoding"),
        ("a.csv.gz", gzip.compress(b"text\nsome post\n", mtime=0)[:-9], "whole gzip file"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "row 2: this is not valid JSON"),
        ("a.jsonl", b'{"text": "a"}\n{"txt": "b"}\n', "row 2: expected the field 'text'"),
        ("a.json", b'[{"text": "a"}, {"text": "b"}', "not valid JSON"),
        ("a.xlsx", b"text\n", "expected an Excel workbook"),
        ("a.parquet", b"text\n", "expected a Parquet file"),
        ("a.xls", b"text\n", "cannot be read"),
    ],
)
def test_bad_files_are_refused_with_their_row(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)


def test_the_limit_on_a_post(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("id", "text"), (1, "a," * (MAX_POST_CHARACTERS // 2)), (2, "b" * 1_000_001)])
    posts = read_posts(path)
    assert len(next(posts).text) == MAX_POST_CHARACTERS
    with pytest.raises(UserError, match="row 3: a post may have 1,000,000 characters"):
        next(posts)


@pytest.mark.parametrize("name", ["a.txt", "a.json"])
def test_the_limit_on_a_row(tmp_path, monkeypatch, name):
    for module in (text_files, json_files):
        monkeypatch.setattr(module, "MAX_ROW_CHARACTERS", 100)
    with pytest.raises(UserError, match="row 1: a row may have"):
        read(write_text(tmp_path / name, '["' + "a" * 200))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "who,kind,said\nann,Comment,you fool\nbo,Post,fine day\n", ["you fool", "fine day"]),
        ("a.csv", "text,kind,verdict\nhi,post,ok\nfool,comment,label\n", ["hi", "fool"]),
        ("a.csv", "id,word,label,said\n1,fool,HOF,you fool\n2,day,NOT,fine day\n", ["you fool", "fine day"]),
        ("a.csv", 'id,text\n1,"Well, we have\n2,000 clowns"\n', ["Well, we have\n2,000 clowns"]),
        ("a.csv", "Posts\n\ntext\nhello\ncomment\n", ["hello", "comment"]),
        ("a.csv", 'id,text\n1,"Hi" he said\n', ['"Hi" he said']),
        ("a.csv", "id,text\n", []),
        ("a.tsv", 'who\ttext\nann\t"open\nbo\tfool\ncy\t6 feet 2"\n', ['"open', "fool", '6 feet 2"']),
        ("a.txt", "Like, comment, post\nno, no, no\n", ["Like, comment, post", "no, no, no"]),
        ("a.txt", "text,label\nfool,HOF\n", ["fool"]),
        ("a.json", '{"text": ["a", "b"], "meta": [{"n": 1}, {"n": 2}]}', ["a", "b"]),
    ],
)
def test_no_row_is_dropped_or_merged_for_what_it_says(tmp_path, name, content, expected):
    assert texts(write_text(tmp_path / name, content)) == expected


def test_the_columns_used_and_the_rows_skipped_are_told(tmp_path):
    told = []
    path = write_text(tmp_path / "a.csv", "Export\nid,text\n1,hi\n,\nid,text\n2,bye\n")
    assert len(list(read_posts(path, tell=told.append))) == 2
    assert told == [
        "a.csv: posts in 'text', ids in 'id'.",
        "a.csv: skipped rows above the header, from 'Export': 1.",
        "a.csv: skipped rows that are empty or repeat the header: 2.",
    ]


def write_sheets(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_of_posts_is_read(tmp_path):
    may, june = [["id", "text"], [1, "hi"]], [["Title"], ["Text", "ID", "note"], ["fool", 2]]
    path, told = write_sheets(tmp_path / "a.xlsx", May=may, Guide=[["Be fair"]], June=june), []
    posts = list(read_posts(path, tell=told.append))
    assert [post.columns for post in posts] == [
        {"id": 1, "text": "hi", "note": None, "sheet": "May"},
        {"id": 2, "text": "fool", "note": None, "sheet": "June"},
    ]
    assert f"{posts[1].row}" == "3 of the sheet 'June'"
    assert "read the sheets 'May', 'June', and not 'Guide'" in told[-1]
    assert read(path, where=[("sheet", "june")]) == [("2", "fool")]


def test_sheets_that_name_their_posts_differently_need_a_choice(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", A=[["id", "tweet"], [1, "hi"]], B=[["code", "comment"], ["x", "y"]])
    with pytest.raises(UserError, match="--text_column"):
        read(path)
    assert read(path, text_column="tweet") == [("1", "hi")]


def test_rows_stream(tmp_path):
    path = write_text(tmp_path / "a.csv", "id,text\n" + "1,fine\n" * 1000 + "ragged\n")
    assert next(read_posts(path)).text == "fine"


def test_reading_and_writing_import_no_heavy_library():
    code = "import sys, hftools.data.writers; print({'pyarrow', 'pandas', 'datasets', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("a.csv", "idiot,rude\nhello there,kind\nnice day,kind\n", "took 'idiot', 'rude' as the header"),
        ("a.jsonl", '{"text": "hi", "replies": ["fool"]}\n' * 2, "nested in 'replies'"),
        ("a.jsonl", '{"text": "hi", "thread": ["what a fool"]}\n' * 2, "nested in 'thread'"),
        ("a.jsonl", '{"text": "hi"}\n{"text": "so", "reply": {"text": "fool"}}', "nested in 'reply'"),
        ("a.jsonl", '{"data": {"text": "hi"}, "hashtags": ["news"], "user": {"name": "Ann"}}\n' * 2, None),
    ],
)
def test_what_may_be_an_unread_post_is_told_once(tmp_path, name, content, note):
    told = []
    assert len(list(read_posts(write_text(tmp_path / name, content), tell=told.append))) == 2
    assert [note in line for line in told[1:]] == [True] * bool(note)
