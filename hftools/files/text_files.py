"""Text files, plain or gzipped, as a stream of chunks or lines."""

import codecs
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
_LINE_END = re.compile(r"\n|\r(?=[^\r\n])")


def read_chunks(path: Path, encoding: str | None) -> Iterator[str]:
    """The text in UTF-8 or the given encoding, unless a byte-order mark names another."""
    name = encoding or "UTF-8"
    codec = webencodings.Encoding(name, codecs.lookup(name))
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with nullcontext[Any](sys.stdin.buffer) if path == STDIN else opener(path, "rb") as file:
        lines_read = 0
        try:
            chunks, _ = webencodings.iter_decode(iter(lambda: file.read1(_CHUNK_BYTES), b""), codec, "strict")
            for chunk in chunks:
                lines_read += chunk.count("\n")
                yield chunk
        except UnicodeDecodeError as error:
            row = lines_read + error.object.count(b"\n", 0, error.start) + 1
            message = (
                f"expected {name} text, but found the byte {error.object[error.start]:#x}. Save the file as UTF-8 "
                '("CSV UTF-8" in Excel), or name its encoding, as in --encoding cp1252.'
            )
            raise file_error(path, message, row) from None
        except UnicodeError as error:
            raise file_error(path, f"expected {name} text ({error}). Check --encoding.") from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise file_error(path, f"expected a whole gzip file ({error}). Copy or download it again.") from None


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Lines without their line end. A bare carriage return is text, unless that is how the file ends lines."""
    rest, count, line_end = "", 0, ""
    for chunk in read_chunks(path, encoding):
        line_end = line_end or _line_end(rest[-1:] + chunk)
        *lines, rest = (rest + chunk).split(line_end or "\n")
        count += len(lines)
        yield from lines
        if len(rest) > MAX_ROW_CHARACTERS:
            raise row_too_long(path, count + 1)
    if rest:
        yield rest


def _line_end(text: str) -> str:
    """A bare carriage return if the first line and most others end so. Empty, until a line has ended."""
    ends = _LINE_END.findall(text)
    return "\r" if ends[:1] == ["\r"] and 2 * ends.count("\r") > len(ends) else "\n" if ends else ""


def row_too_long(path: Path, row: int) -> UserError:
    message = f"a row may have {MAX_ROW_CHARACTERS:,} characters, and this has more. Put each post on a row of its own."
    return file_error(path, message, row)
