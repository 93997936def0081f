"""Opens a data file as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recall.core.text import ENCODING_HINT, detect_encoding
from recall.sources.files.options import FileOptions, bad_data

_CHUNK_BYTES = 1 << 20


def encoding_of(path: Path, options: FileOptions, *, thoroughly: bool) -> str:
    """By its start, or by its first stretch that is not ASCII: an accent may come a million lines in."""
    with path.open("rb") as file:
        chunk = file.read(_CHUNK_BYTES)
        while thoroughly and chunk.isascii() and b"\0" not in chunk and (further := file.read(_CHUNK_BYTES)):
            chunk = further
        rest_of_line = b"" if b"\0" in chunk else file.readline(_CHUNK_BYTES)  # Or it may end inside a letter.
    return detect_encoding(chunk + rest_of_line, options.encoding)


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
    try:
        with io.TextIOWrapper(path.open("rb"), encoding, errors, newline="") as file:
            yield file
    except UnicodeError as error:
        raise bad_data(path, f"it is not text in {encoding} throughout", ENCODING_HINT) from error
