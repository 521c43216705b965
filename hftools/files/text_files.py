"""Text files, plain or gzipped, as a stream of chunks or lines."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import webencodings

from hftools.errors import UserError
from hftools.files.table import file_error

STDIN = Path("-")
# Room for the longest post with every one of its offsets listed.
MAX_ROW_CHARACTERS = 16_000_000

_CHUNK_BYTES = 1 << 18
_BARE_RETURN = re.compile(r"\r[^\r\n]")


def read_chunks(path: Path) -> Iterator[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with nullcontext[Any](sys.stdin.buffer) if path == STDIN else opener(path, "rb") as file:
        lines_read = 0
        try:
            chunks, _ = webencodings.iter_decode(iter(lambda: file.read1(_CHUNK_BYTES), b""), "utf-8", "strict")
            for chunk in chunks:
                lines_read += chunk.count("\n")
                yield chunk
        except UnicodeDecodeError as error:
            row = lines_read + error.object.count(b"\n", 0, error.start) + 1
            message = f"expected UTF-8 text, but found the byte {error.object[error.start]:#x}. Save the file as UTF-8."
            raise file_error(path, message, row) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise file_error(path, f"expected a whole gzip file ({error}). Copy or download it again.") from None


def read_lines(path: Path) -> Iterator[str]:
    """Lines without their line end. A bare carriage return is text, unless that is how the file ends lines."""
    rest, count, line_end = "", 0, ""
    for chunk in read_chunks(path):
        line_end = line_end or ("\r" if len(_BARE_RETURN.findall(chunk)) > 2 * chunk.count("\n") else "\n")
        *lines, rest = (rest + chunk).split(line_end)
        count += len(lines)
        yield from lines
        if len(rest) > MAX_ROW_CHARACTERS:
            raise row_too_long(path, count + 1)
    if rest:
        yield rest


def row_too_long(path: Path, row: int) -> UserError:
    message = f"a row may have {MAX_ROW_CHARACTERS:,} characters, and this has more. Put each post on a row of its own."
    return file_error(path, message, row)
