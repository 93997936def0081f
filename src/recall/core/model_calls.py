"""A server's watch on its model: who is waiting for it, and whether it still answers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from recall.core.errors import RecallError

_SILENT_SECONDS, _REMEMBERED_SECONDS = 15, 60


class ModelCalls:
    def __init__(self) -> None:
        self._started: dict[object, float] = {}
        self._answered_at = self._failed_at = float("-inf")

    @property
    def waiting(self) -> int:
        return len(self._started)

    @property
    def trouble(self) -> str:
        now = time.monotonic()
        silent = now - max(min(self._started.copy().values(), default=now), self._answered_at)
        if silent > _SILENT_SECONDS:
            return f"It has not answered for {silent:.0f} s."
        return "Its last call failed." * (self._failed_at > max(self._answered_at, now - _REMEMBERED_SECONDS))

    @contextmanager
    def call(self) -> Iterator[None]:
        self._started[call := object()] = time.monotonic()
        try:
            yield
        except RecallError as error:
            self._failed_at = time.monotonic() if error.code != "model_context" else self._failed_at
            raise
        else:
            self._answered_at = time.monotonic()
        finally:
            del self._started[call]


@dataclass(frozen=True)
class Admission:
    calls: ModelCalls
    may_ask: bool
    """False for a request that a full server has let in, in case it needs no model."""


ADMISSION: ContextVar[Admission | None] = ContextVar("admission", default=None)


def server_is_full() -> RecallError:
    hint = "Try again in a moment. To take more, add a replica or raise max_requests."
    return RecallError("busy", "The server is full.", hint)
