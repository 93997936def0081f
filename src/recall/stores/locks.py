"""A lock for a store's writers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class WriterLock:
    """A queue that moves is waited for, however long it is. One holder that is stuck is not."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken_at = 0.0

    @contextmanager
    def held(self, patience: float) -> Iterator[None]:
        """Raises TimeoutError."""
        while not self._lock.acquire(timeout=max(self._taken_at + patience - time.monotonic(), 0.05)):
            if time.monotonic() > self._taken_at + patience:
                raise TimeoutError("another change is taking long")
        self._taken_at = time.monotonic()
        try:
            yield
        finally:
            self._lock.release()
