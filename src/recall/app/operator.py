"""Talks to whoever started Recall, on standard error."""

import getpass
import sys
from collections.abc import Callable

CLEAR_LINE = "\r\x1b[K"


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


class TerminalOperator:
    def __init__(self) -> None:
        self._last_progress = ("", -1)
        self._warned: set[str] = set()
        self.log: Callable[[str], None] | None = None
        """Takes the messages in place of standard error, for a server whose log a program reads."""

    def warn(self, message: str) -> None:
        """Once, however many tenants it is true of."""
        if message not in self._warned:
            self._warned.add(message)
            self.say(f"Warning: {message}")

    def say(self, message: str) -> None:
        if self.log:
            self.log(message)
            return
        print(f"{CLEAR_LINE if sys.stderr.isatty() else ''}{message}", file=sys.stderr, flush=True)

    def confirm(self, question: str) -> bool:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return True
        print(f"{CLEAR_LINE}{question} [Y/n] ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        return bool(line) and line.strip().lower() in ("", "y", "yes")

    def progress(self, label: str, done: int, total: int) -> None:
        is_live = sys.stderr.isatty()
        percent = min(100, 100 * done // max(total, 1))
        shown = percent if is_live else percent - percent % 20  # A log gets six lines, not a hundred.
        if (label, shown) == self._last_progress:
            return
        self._last_progress = (label, shown)
        if is_live:
            bar = f"{CLEAR_LINE}{label} [{'#' * (percent // 5):.<20}] {percent}%"
            print(bar, end="\n" if percent == 100 else "", file=sys.stderr, flush=True)
        else:
            self.say(f"{label}: {shown}%")
