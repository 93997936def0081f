"""Reads a text file however an editor saved it."""

import codecs
import re
from pathlib import Path

from recall.core.errors import RecallError

MAX_FILE_BYTES = 5_000_000

# UTF-32's mark begins like UTF-16's, so it comes first.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)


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
    for encoding in _likely_encodings(raw):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff").removesuffix("\x1a")
    raise bad_file(path, None, "it is not text in a known encoding", "Save it as UTF-8.")


def _likely_encodings(raw: bytes) -> tuple[str, ...]:
    for marks, encoding in _MARKS:
        if raw.startswith(marks):
            return (encoding,)
    if raw.count(0) > len(raw) / 4:
        return ("utf-16-le",) if raw[1::2].count(0) > raw[::2].count(0) else ("utf-16-be",)
    return "utf-8", "cp1252"
