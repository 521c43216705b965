import json
import subprocess
import sys

import pytest

from hftools.cli import main
from hftools.cli.predict import highlight
from hftools.data.posts import Post
from hftools.workflows.prediction import predict_posts


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("_id,text,room\n1234567890123456789,what a clown,a\n2,,b\n3,null,c\n4,=1+1 you idiot,d\n")
    return path


def predict(capsys, *arguments):
    main(["predict", *map(str, arguments)])
    return capsys.readouterr().out.splitlines()


def test_every_row_comes_back_in_order_with_its_columns(tiny_encoder, posts, capsys):
    rows = [json.loads(line) for line in predict(capsys, tiny_encoder, posts)]
    assert [(row["_id"], row["room"]) for row in rows] == [
        ("1234567890123456789", "a"),
        ("2", "b"),
        ("3", "c"),
        ("4", "d"),
    ]
    assert all(row["prediction"] == max(row["scores"], key=row["scores"].get) for row in rows)


def test_masking_covers_the_spans_and_nothing_else(tiny_tagger, posts, capsys):
    rows = [json.loads(line) for line in predict(capsys, tiny_tagger, posts, "--mask")]
    assert any(row["spans"] for row in rows)
    for row in rows:
        hidden = {at for span in row["spans"] for at in range(span["start"], span["end"])}
        assert row["masked_text"] == "".join("*" if at in hidden else kept for at, kept in enumerate(row["text"]))


def test_a_post_cannot_drive_the_terminal():
    assert highlight("\x1b[2J idiot\n", [{"start": 5, "end": 10}], colour=False) == " [2J [[idiot]] "


def test_bad_requests_get_a_message(tiny_encoder, posts):
    for flags, message in [(["--mask"], "need a tagger"), (["--output", str(posts)], "would replace the input")]:
        with pytest.raises(SystemExit, match=message):
            main(["predict", str(tiny_encoder), str(posts), *flags])


def test_a_file_is_read_as_declared_and_the_columns_are_told(tiny_encoder, tmp_path, capsys):
    path = tmp_path / "posts.txt"
    path.write_bytes("5\tnice café\ttest\n6\tyou clown\ttrain\n".encode("cp1252"))
    flags = ["--column_names", "serial,text,part", "--encoding", "cp1252", "--where", "part=test", "--format", "hasoc"]
    with pytest.raises(SystemExit, match="--id_column 'serial'"):
        main(["predict", str(tiny_encoder), str(path), *flags])
    main(["predict", str(tiny_encoder), str(path), *flags, "--id_column", "serial"])
    written, told = capsys.readouterr()
    assert [line.split(",")[0] for line in written.splitlines()] == ["id", "5"]
    assert "posts in 'text', ids in 'serial'" in told
    assert "kept 1 rows and left out 1" in told


def test_a_large_side_field_makes_chunks_smaller():
    sizes = []
    posts = [Post("", "hi", {"text": "hi", "page": ["x" * 1_000_000]})] * 100
    assert len(list(predict_posts(lambda texts: sizes.append(len(texts)) or [{}] * len(texts), posts))) == 100
    assert max(sizes) <= 16


def test_help_imports_no_heavy_library():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'numpy'])); import hftools.__main__"
    )
    assert b"predict" in subprocess.check_output([sys.executable, "-c", script, "--help"])
