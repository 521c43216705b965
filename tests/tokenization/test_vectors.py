import gzip
import zipfile

import pytest

from hftools.errors import UserError
from hftools.tokenization import vectors
from hftools.tokenization.vectors import read_vectors

TEXT = "The 1 2\nthe 0 0\nfool 3 4\nrare . . 9 9\nrare 5 6\nother 7 8\n\n"
EXPECTED = {"the": [1, 2], "fool": [3, 4], "rare": [5, 6]}


def read(source):
    return {word: vector.tolist() for word, vector in read_vectors(str(source), {"rare", "fool"}, also_first=2).items()}


def write_archive(path, *names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, TEXT if name == names[-1] else "wrong 0\n")
    return path


def test_text_gzip_zip_and_fasttext_files_read_alike(tmp_path):
    (tmp_path / "v.txt").write_text(TEXT)
    (tmp_path / "v.vec").write_text("6 2\n" + TEXT.replace("\n", " \n", 3))
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(TEXT.encode(), mtime=0))
    write_archive(tmp_path / "v.zip", "any.txt")
    write_archive(tmp_path / "glove.6B.zip", "glove.6B.50d.txt", "glove.6B.100d.txt")
    assert [read(path) for path in tmp_path.iterdir()] == [EXPECTED] * 5


def test_a_name_is_fetched_from_stanfords_repository(tmp_path, monkeypatch):
    archive = write_archive(tmp_path / "a.zip", "glove.twitter.27B.100d.txt", "glove.twitter.27B.25d.txt")
    hub = {("stanfordnlp/glove", "glove.twitter.27B.zip"): archive}
    monkeypatch.setattr(vectors, "hf_hub_download", lambda *file: hub[file])
    assert read("glove.twitter.27B.25d") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"the 1 2\nfool 3\n", "line 2: expected a word and 2 numbers"),
        ("v.txt", b"the 1 nan\n", "line 1: expected a word"),
        ("v.txt", b"\xff\xfe", "UTF-8"),
        ("v.gz", gzip.compress(TEXT.encode(), mtime=0)[:-12], "gzip"),
        ("v.zip", b"not a zip", "zip"),
    ],
)
def test_bad_files_are_explained(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UserError, match=r"glove\.6B\.100d"):
        read("glove.7B")
