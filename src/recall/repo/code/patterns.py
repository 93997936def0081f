"""Runs users' regular expressions, each within its share of time."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any


class Patterns:
    def __init__(self, seconds: float) -> None:
        self._left: dict[str, float] = defaultdict(lambda: seconds)

    @property
    def unfinished(self) -> list[str]:
        stopped = (topic for topic, left in self._left.items() if left <= 0)
        return [f'The pattern of "{topic}" took too long and was stopped. Simplify it.' for topic in stopped]

    def lines(self, topic: str, pattern: str, text: str, only: Collection[int] | None = None) -> list[int]:
        """For each match, the first of its lines that is among `only`."""
        import regex  # The standard library's engine cannot be stopped.

        if self._left[topic] <= 0:
            return []
        compiled, numbers = regex.compile(pattern, regex.MULTILINE), []
        deadline = time.perf_counter() + self._left[topic]
        try:
            for covered in _matches(compiled, text, deadline):
                numbers += [number for number in covered if only is None or number in only][:1]
        except TimeoutError:
            deadline = 0
        self._left[topic] = deadline - time.perf_counter()
        return numbers


def _matches(compiled: Any, text: str, deadline: float) -> Iterator[range]:
    def left() -> float:
        return max(deadline - time.perf_counter(), 1e-6)

    # Only anchors and lookarounds can match in a line and not in the whole.
    if not re.search(r"\\[AZz]|\(\?<?!", compiled.pattern) and not compiled.search(text, timeout=left()):
        return
    by_itself = set()
    speaks_of_lines = "\\n" in compiled.pattern or "\n" in compiled.pattern
    for number, line in enumerate([] if speaks_of_lines else text.split("\n"), 1):
        if compiled.search(line, timeout=left()):
            by_itself.add(number)
            yield range(number, number + 1)
    first, counted_to = 1, 0
    for match in compiled.finditer(text, timeout=left()):
        said = match[0] if speaks_of_lines else match[0].strip()
        start = match.start() + match[0].index(said)
        first, counted_to = first + text.count("\n", counted_to, start), start
        covered = range(first, first + said.count("\n") + 1)
        # A \s or [^x] that was meant for one line runs on into the next. That is no new match.
        if speaks_of_lines or (len(covered) > 1 and by_itself.isdisjoint(covered)):
            yield covered


def code_only(path: str, text: str) -> str:
    """With blanks for its comments and for what is inside its strings. A file of no known language stays as it is."""
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String, is_token_subtype

    if (lexer := find_lexer_class_for_filename(path, text)) is None:
        return text
    parts = []
    for kind, part in lexer(stripnl=False, ensurenl=False, startinline="<?" not in text).get_tokens(text):
        if is_token_subtype(kind, Comment) and kind not in (Comment.Preproc, Comment.PreprocFile):
            part = re.sub(r"[^\n]", " ", part)
        elif is_token_subtype(kind, String):
            part = re.sub(r"""[^\n"'`]""", " ", part)
        parts.append(part)
    return "".join(parts)
