"""Which lines a change adds."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from recall.core.errors import RecallError
from recall.core.repository import Edit

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def edit_between(path: str, before: str, after: str) -> Edit:
    """A line that only moved, or changed its indentation, is not new."""
    old = Counter(line.strip() for line in before.split("\n"))
    added = set()
    for number, line in enumerate(after.split("\n"), 1):
        if old[line.strip()] > 0:
            old[line.strip()] -= 1
        else:
            added.add(number)
    return Edit(path, after.replace("\r\n", "\n").lstrip("\ufeff"), frozenset(added))


def read_diff(diff: str) -> list[Edit]:
    """One edit for each hunk of a unified diff. Raises `bad_change` for other text, which would pass unread."""
    lines = _COLOUR.sub("", diff).lstrip("\ufeff").replace("\r\n", "\n").split("\n")
    edits = list(_hunks(lines))
    edits += (Edit(path, "", frozenset()) for path in _removed(lines))
    has_a_header = any(line.startswith(("diff --git ", "Binary files ", "+++ ")) for line in lines)
    if diff.strip() and not edits and not has_a_header:
        hint = "Give the output of `git diff`, with its +++ and @@ lines, or give a path and its new content."
        raise RecallError("bad_change", "The text is not a unified diff.", hint)
    return edits


def _removed(lines: list[str]) -> Iterator[str]:
    """The files that it deletes or renames."""
    for line, after in pairwise([*lines, ""]):
        if line.startswith("--- ") and after.startswith("+++ /dev/null"):
            yield re.sub("^[ac]/", "", _path(line[4:]))
        elif line.startswith("rename from "):
            yield _path(line.removeprefix("rename from "))


def _hunks(lines: list[str]) -> Iterator[Edit]:
    path, start = "", 1
    body: list[str] = []
    owed, is_in_a_hunk = 0, False
    for before, line in zip(["", *lines], [*lines, "diff "], strict=True):
        # An added line may itself begin with "++ ", so a hunk's own count is trusted first.
        is_header = line.startswith("+++ ") and (owed <= 0 or before.startswith("--- "))
        if is_header or line.startswith(("@@", "diff ")):
            if (is_in_a_hunk or body) and path not in ("", "/dev/null"):
                added = frozenset(start + index for index, kept in enumerate(body) if kept.startswith("+"))
                yield Edit(path, "\n".join(kept[1:] for kept in body), added, start)
            hunk, is_in_a_hunk = _HUNK.match(line), line.startswith("@@")
            path = _path(line[4:]) if is_header else "" if line.startswith("diff ") else path
            body, start, owed = [], int(hunk[2]) if hunk else 1, int(hunk[3] or 1) if hunk else 0
        elif not line.startswith(("-", "\\")):
            body.append(line)
            owed -= 1


def _path(header: str) -> str:
    name = header.partition("\t")[0].strip()
    if name.startswith('"'):  # git escapes the bytes of a name that is not ASCII.
        with suppress(ValueError):
            name = codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    return re.sub(r"^[.biw2]/", "", name)  # The others are diff.mnemonicPrefix's.
