"""Finding and reading word vectors in GloVe's text format."""

import gzip
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from hftools.errors import UserError

GLOVE_REPOSITORY = "stanfordnlp/glove"
GLOVE_ARCHIVES = {
    **{f"glove.6B.{size}d": "glove.6B.zip" for size in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{size}d": "glove.twitter.27B.zip" for size in (25, 50, 100, 200)},
    "glove.42B.300d": "glove.42B.300d.zip",
    "glove.840B.300d": "glove.840B.300d.zip",
}


def local_vectors(name: str = "glove") -> Path | None:
    """The first file in `$HFTOOLS_DATA/glove` whose name starts with `name`."""
    folder = os.environ.get("HFTOOLS_DATA")
    return min(Path(folder, "glove").glob(f"{name}*"), default=None) if folder else None


def read_vectors(source: str, wanted: Container[str], also_first: int = 0) -> dict[str, np.ndarray]:
    """The vectors of the wanted words and of the file's first, commonest ones. `source` is a GloVe name or a file."""
    path = find_vectors(source)
    try:
        with _open(path, source) as lines:
            return _parse(lines, path, wanted, also_first)
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise UserError(f"Expected word vectors as UTF-8 text, gzip or zip in {path}, but: {error}") from error


def find_vectors(source: str) -> Path:
    if Path(source).is_file():
        return Path(source)
    if source not in GLOVE_ARCHIVES:
        raise UserError(f"--vectors expected a file or one of {', '.join(GLOVE_ARCHIVES)}; found {source!r}.")
    try:
        return local_vectors(source) or Path(hf_hub_download(GLOVE_REPOSITORY, GLOVE_ARCHIVES[source]))
    except OSError as error:
        raise UserError(
            f"Could not fetch {GLOVE_ARCHIVES[source]} from {GLOVE_REPOSITORY} on the Hub. "
            "Check the connection, or download it and pass --vectors FILE."
        ) from error


@contextmanager
def _open(path: Path, source: str) -> Iterator[Iterable[str]]:
    if path.suffix != ".zip":
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            yield lines
        return
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/")]
        # GloVe's archives hold several sizes. Given one as a file, take the paper's.
        ending = f"{source}.txt" if source in GLOVE_ARCHIVES else ".100d.txt"
        chosen = [name for name in members if name.endswith(ending)] or members
        if len(chosen) != 1:
            raise UserError(f"Expected one file of vectors in {path}, found {len(chosen)}. Unzip it and pass one.")
        with zipfile.Path(archive, chosen[0]).open(encoding="utf-8-sig") as lines:
            yield lines


def _parse(lines: Iterable[str], path: Path, wanted: Container[str], also_first: int) -> dict[str, np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    size = 0
    for number, line in enumerate(lines, 1):
        word, _, rest = line.partition(" ")
        if not rest or (number == 1 and word.isdecimal() and rest.strip().isdecimal()):
            continue  # A blank line, or the header that fastText and word2vec write.
        size = size or len(rest.split())
        # As the tokenizer spells it. In a cased file the commonest casing comes first, and wins.
        word = unicodedata.normalize("NFD", word.lower())
        if word in vectors or not (number <= also_first or word in wanted):
            continue
        values = rest.split()
        if len(values) > size and _to_vector(values) is None:
            continue  # The large GloVe files have a few entries with spaces, which no token can match.
        vector = _to_vector(values)
        if vector is None or len(vector) != size:
            raise UserError(f"{path}, line {number}: expected a word and {size} numbers, found {line[:40].strip()!r}.")
        vectors[word] = vector
    return vectors


def _to_vector(values: list[str]) -> np.ndarray | None:
    try:
        vector = np.array(values, dtype=np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
