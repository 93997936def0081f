"""Waits and tries again when a provider is busy."""

import random
from asyncio import sleep
from collections.abc import Awaitable, Callable

from recall.core.chat import Reply
from recall.models.faults import BusyError

_TRIES = 4
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60


async def with_backoff(request: Callable[[], Awaitable[Reply]]) -> Reply:
    for attempt in range(_TRIES - 1):
        try:
            return await request()
        except BusyError as error:
            # Jitter keeps callers who were refused together from returning together.
            wait = max(error.wait or 0, _FIRST_WAIT * 2**attempt * random.uniform(1, 1.5))
            if wait > _LONGEST_WAIT:
                raise
        await sleep(wait)
    return await request()
