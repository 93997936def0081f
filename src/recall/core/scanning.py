"""Adds up what warehouses read for one request, on whichever threads its queries run."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Scans:
    def __init__(self) -> None:
        self._bytes: Counter[object] = Counter()
        self._lock = threading.Lock()

    def add(self, source: object, count: int) -> int:
        """Returns the count before it. A query adds its estimate before it runs, since others may run beside it."""
        with self._lock:
            self._bytes[source] += count
            return self._bytes[source] - count

    def bytes_of(self, source: object) -> int:
        return self._bytes[source]

    @property
    def total(self) -> int | None:
        """None if no warehouse told of any."""
        return self._bytes.total() if self._bytes else None


_OPEN: ContextVar[Scans | None] = ContextVar("scans", default=None)


def current_scans() -> Scans:
    """Outside any request, each query stands alone."""
    return _OPEN.get() or Scans()


@contextmanager
def counting_scans() -> Iterator[Scans]:
    """Makes the block one request, unless it is part of one already."""
    token = _OPEN.set(scans := current_scans())
    try:
        yield scans
    finally:
        _OPEN.reset(token)
