"""Sends events as they happen, and stops the work of a client that has left."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.types import Receive

from recall.core.errors import RecallError
from recall.core.events import Event, FinalResponse
from recall.core.jsonable import jsonable
from recall.server.errors import BUG
from recall.server.replies import Problem
from recall.server.running import GRACE_SECONDS

T = TypeVar("T")
HEARTBEAT_SECONDS = 5.0


async def while_connected(receive: Receive, work: Coroutine[Any, Any, T]) -> T:
    """Raises `cancelled`, after cancelling the work, if the client leaves first."""

    async def leaving() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(leaving())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.wait([working, watching])
    if working.cancelled():
        raise RecallError("cancelled", "The client left.", "Ask again.")
    return working.result()


def event_stream(events: AsyncGenerator[Event, None], *, for_tenant: bool) -> EventSourceResponse:
    return EventSourceResponse(
        _frames(events, for_tenant),
        sep="\n",
        ping=HEARTBEAT_SECONDS,
        ping_message_factory=lambda: ServerSentEvent(comment="heartbeat", sep="\n"),
        shutdown_grace_period=GRACE_SECONDS,
    )


async def _frames(events: AsyncGenerator[Event, None], for_tenant: bool) -> AsyncGenerator[dict[str, str], None]:
    try:
        async with aclosing(events):
            async for event in events:
                data = jsonable(event.answer if isinstance(event, FinalResponse) else event)
                yield _frame(event.type, _without_places(data) if for_tenant else data)
    except Exception:  # The status has been sent, so the failure can only be told as an event.
        logging.getLogger("recall").exception("A stream failed")
        yield _frame("error", jsonable(Problem(*BUG)))
        yield _frame("complete", {"ok": False})


def _without_places(data: dict[str, Any]) -> dict[str, Any]:
    """Where the main database and the knowledge files are is not a tenant's to know."""
    lists = data.keys() & {"notes", "notes_used"}
    return data | {name: [note | {"source": "", "file": ""} for note in data[name]] for name in lists}


def _frame(name: str, data: object) -> dict[str, str]:
    return {"event": name, "data": json.dumps(data, separators=(",", ":"))}
