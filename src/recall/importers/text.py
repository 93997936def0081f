"""Reads a text file however an editor saved it."""

import re
from pathlib import Path

from recall.core.encodings import likely_encodings
from recall.core.errors import RecallError

MAX_FILE_BYTES = 5_000_000


def bad_file(path: Path, line: int | None, problem: str, hint: str) -> RecallError:
    place = f"{path}, line {line}" if line else str(path)
    return RecallError("bad_file", f"{place}: {problem.rstrip('.')}.", hint)


def read_text(path: Path) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with any line endings. Raises `bad_file`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise bad_file(path, None, error.strerror or str(error), "Check the path and its permissions.") from error
    if len(raw) > MAX_FILE_BYTES:
        raise bad_file(
            path, None, f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB", "Split it into several files."
        )
    return decode_text(raw, path)


def decode_text(raw: bytes, path: Path) -> str:
    for encoding in likely_encodings(raw):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff").removesuffix("\x1a")
    raise bad_file(path, None, "it is not text in a known encoding", "Save it as UTF-8.")
