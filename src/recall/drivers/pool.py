"""Connections to one database: how many may be in use, and the idle ones that are kept for the next query."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from recall.core.errors import RecallError
from recall.core.queries import Priority


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)
_STUCK_SECONDS = 5


class Slots:
    """Ten for any query, and a few more that slow queries of a lower priority cannot take."""

    def __init__(self) -> None:
        self._free = {Priority.ANY: 10, Priority.KNOWN: 3, Priority.CATALOG: 1}
        self._last_taken = dict.fromkeys(Priority, 0.0)
        self._freed = threading.Condition()

    @contextmanager
    def slot(self, seconds: float, priority: Priority = Priority.ANY, stuck: float = _STUCK_SECONDS) -> Iterator[None]:
        """Raises `busy` after `seconds`, or as soon as the queue has not moved for `stuck` seconds."""
        lanes, deadline = [lane for lane in Priority if lane <= priority], time.monotonic() + max(seconds, stuck)
        with self._freed:
            while (lane := next((lane for lane in lanes if self._free[lane]), None)) is None:
                moved = max(self._last_taken[lane] for lane in lanes)
                if (left := min(deadline, moved + stuck) - time.monotonic()) <= 0:
                    hint = "Try again when they have ended. A lower timeout setting ends them sooner."
                    raise RecallError("busy", "Every connection to the database is taken by a slow query.", hint)
                self._freed.wait(left)
            self._free[lane] -= 1
            self._last_taken[lane] = time.monotonic()
        try:
            yield
        finally:
            with self._freed:
                self._free[lane] += 1
                self._freed.notify_all()


class Pool(Slots, Generic[C]):
    def __init__(self) -> None:
        super().__init__()
        self._idle: list[C] = []

    def take(self) -> C | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def give_back(self, connection: C) -> None:
        self._idle.append(connection)

    def close(self) -> None:
        while connection := self.take():
            connection.close()
