"""Idle connections, kept for the next query."""

import threading
from typing import Generic, Protocol, TypeVar


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)
_MAX_CONNECTIONS = 10


class Pool(Generic[C]):
    def __init__(self) -> None:
        self._idle: list[C] = []
        self.slots = threading.BoundedSemaphore(_MAX_CONNECTIONS)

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
