"""Which encoding a text file is in."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recall.core.encodings import likely_encodings
from recall.sources.files.options import bad_data

_CHUNK_BYTES = 1 << 20


def encoding_of(path: Path, *, thoroughly: bool) -> str:
    """By its start, or by all of it: the first accent may come a million lines in."""
    with path.open("rb") as file:
        start = file.read(_CHUNK_BYTES)
        first, *others = likely_encodings(start)
        decoder = codecs.getincrementaldecoder(first)()
        is_multibyte = False
        try:
            is_multibyte = not decoder.decode(start).isascii()
            while others and thoroughly and (chunk := file.read(_CHUNK_BYTES)):
                is_multibyte |= not decoder.decode(chunk).isascii()
        except UnicodeDecodeError as error:
            # UTF-8 with a stray byte in it is broken, and reading it as Windows-1252 would garble the rest.
            if others and error.object[: error.start].isascii() and not is_multibyte:
                return others[0]
    return first


def encoding_notices(encoding: str) -> list[str]:
    """Nothing in a file tells one single-byte encoding from another."""
    if encoding != "cp1252":
        return []
    return ["It is not UTF-8, and was read as Windows-1252. If its letters look wrong, save it as UTF-8."]


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
    try:
        with io.TextIOWrapper(path.open("rb"), encoding, errors, newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        problem = "it is not all in one of UTF-8, UTF-16 and Windows-1252"
        raise bad_data(path, problem, "Save it as UTF-8.") from error
