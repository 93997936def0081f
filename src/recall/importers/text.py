"""Reads a text file however an editor saved it."""

import re
from contextlib import suppress
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.text import ENCODING_HINT, detect_encoding, encoding_notices

MAX_FILE_BYTES = 5_000_000


def bad_file(path: Path, line: int | None, problem: str, hint: str) -> RecallError:
    place = f"{path}, line {line}" if line else str(path)
    return RecallError("bad_file", f"{place}: {problem.rstrip('.')}.", hint)


def read_text(path: Path, code_page: str | None = None, warnings: list[str] | None = None) -> str:
    """With any line endings. A guess at its code page is added to `warnings`. Raises `bad_file`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise bad_file(path, None, error.strerror or str(error), "Check the path and its permissions.") from error
    if len(raw) > MAX_FILE_BYTES:
        hint = "Split it into several files."
        raise bad_file(path, None, f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB", hint)
    return decode_text(raw, path, code_page, warnings)


def decode_text(raw: bytes, path: Path, code_page: str | None = None, warnings: list[str] | None = None) -> str:
    encoding = detect_encoding(raw, code_page)
    with suppress(UnicodeError):
        if "\0" not in (text := raw.decode(encoding)):
            if warnings is not None:
                warnings += [f"{path}: {notice}" for notice in encoding_notices(encoding, code_page)]
            return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff").removesuffix("\x1a")
    raise bad_file(path, None, f"it is not text in {encoding} throughout", ENCODING_HINT)
