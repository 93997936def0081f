"""Keeps all the queries that run inside this process within about twice one query's memory."""

import threading
from collections.abc import Callable
from contextlib import suppress

from recall.core.errors import QueryMemoryError, RecallError
from recall.core.queries import MAX_QUERY_MEMORY, Limits, Result

_SHARES = 16
_whole_allowance = threading.Lock()


def within_memory(run: Callable[[int], Result], limits: Limits) -> Result:
    """One query at a time has the whole allowance. The others try with a share, and wait if that is too little."""
    most = limits.memory or MAX_QUERY_MEMORY
    if not _whole_allowance.acquire(blocking=False):
        with suppress(QueryMemoryError):
            return run(most // _SHARES)
        if not _whole_allowance.acquire(timeout=limits.seconds):
            raise RecallError("busy", "Other queries have the memory that this one needs.", "Try again in a moment.")
    try:
        return run(most)
    finally:
        _whole_allowance.release()
