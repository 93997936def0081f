"""Runs blocking work from the event loop, in a way that can be called off."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar

from recall.core.queries import Cancellation

T = TypeVar("T")

_WIND_DOWN_SECONDS = 2


async def cancellable(work: Callable[[Cancellation], T]) -> T:
    """Run `work` on a worker thread. Cancelling the task asks it to stop, and waits briefly until it has."""
    cancellation = Cancellation()
    running = asyncio.get_running_loop().run_in_executor(None, copy_context().run, work, cancellation)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancellation.request()
        with suppress(Exception):
            await asyncio.wait_for(running, _WIND_DOWN_SECONDS)
        raise
