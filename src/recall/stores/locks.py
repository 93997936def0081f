"""A lock for a store's writers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from recall.stores.engine import BRIEF_PATIENCE

_PATIENT_WAITERS = 8


class WriterLock:
    """A queue that moves is waited for, however long it is. One holder that is stuck is not."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken_at = 0.0
        self._waiters: list[object] = []

    @contextmanager
    def held(self, patience: float) -> Iterator[None]:
        """Raises TimeoutError."""
        waiter = object()
        self._waiters.append(waiter)
        try:
            while not self._lock.acquire(timeout=0.05):
                # A crowd that waited long would take the threads that reads need.
                seconds = patience if waiter in self._waiters[:_PATIENT_WAITERS] else min(patience, BRIEF_PATIENCE)
                if time.monotonic() > self._taken_at + seconds:
                    raise TimeoutError("another change is taking long")
        finally:
            self._waiters.remove(waiter)
        self._taken_at = time.monotonic()
        try:
            yield
        finally:
            self._lock.release()
