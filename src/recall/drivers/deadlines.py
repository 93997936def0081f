"""Ends the wait for a server that has frozen. Such a server keeps its socket open, and heeds no timeout of its own."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

GRACE_SECONDS = 3
"""How long a server that is alive may take to report its own timeout, or a cancelling."""
_CHECK_SECONDS = 0.25


@dataclass(eq=False)
class Deadline:
    descriptor: int
    at: float
    has_passed: bool = False

    def hasten(self) -> None:
        self.at = min(self.at, time.monotonic() + GRACE_SECONDS)


_watched: set[Deadline] = set()
_lock = threading.Lock()


@contextmanager
def deadline(descriptor: int, seconds: float) -> Iterator[Deadline]:
    """If the block outlasts it, the socket is shut, so that its driver reports a lost connection."""
    _start_watching(os.getpid())
    # A copy, since the driver may close its own, and another socket may then get that number.
    own = Deadline(socket.dup(descriptor), time.monotonic() + seconds)
    with _lock:
        _watched.add(own)
    try:
        yield own
    finally:
        with _lock:
            _watched.remove(own)
        socket.close(own.descriptor)


@cache
def _start_watching(_process: int) -> None:
    threading.Thread(target=_watch, name="recall deadlines", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(_CHECK_SECONDS)
        with _lock:
            for late in (each for each in _watched if each.at < time.monotonic() and not each.has_passed):
                late.has_passed = True
                with suppress(OSError), socket.socket(fileno=socket.dup(late.descriptor)) as connection:
                    connection.shutdown(socket.SHUT_RDWR)
