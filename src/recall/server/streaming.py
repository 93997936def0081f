"""Sends events as they happen, and stops the work of a client that has left."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing, suppress
from typing import Any, TypeVar

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from recall.core.errors import RecallError
from recall.core.events import Event, Failure, FinalResponse
from recall.core.jsonable import jsonable
from recall.core.model_calls import server_is_full
from recall.server.errors import BUG
from recall.server.replies import Problem

T = TypeVar("T")
HEARTBEAT_SECONDS = 5.0
_GATHERING_SECONDS = 0.03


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


class EventStream(Response):
    """Server-sent events. Those that follow closely on each other go out together, which costs far less."""

    media_type = "text/event-stream"

    def __init__(self, events: AsyncGenerator[Event, None], *, for_tenant: bool) -> None:
        self.status_code, self.background = 200, None
        self.init_headers({"X-Accel-Buffering": "no"})
        self._events, self._for_tenant = events, for_tenant
        self._frames: list[str] = []
        self._has_frames = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        with suppress(RecallError):  # The client has left.
            await while_connected(receive, self._send_all(send))

    async def _send_all(self, send: Send) -> None:
        reading = asyncio.create_task(self._read())
        reading.add_done_callback(lambda _: self._has_frames.set())
        try:
            is_last = False
            while not is_last:
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await self._has_frames.wait()
                    await asyncio.wait([reading], timeout=_GATHERING_SECONDS)
                text, self._frames, is_last = "".join(self._frames) or ": heartbeat\n\n", [], reading.done()
                self._has_frames.clear()
                await send({"type": "http.response.body", "body": text.encode(), "more_body": not is_last})
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    async def _read(self) -> None:
        try:
            async with aclosing(self._events) as events:
                async for event in events:
                    data = jsonable(event.answer if isinstance(event, FinalResponse) else event)
                    self._add(event.type, _without_places(data) if self._for_tenant else data)
        except Exception:  # The status has been sent, so the failure can only be told as an event.
            logging.getLogger("recall").exception("A stream failed")
            self._add("error", jsonable(Problem(*BUG)))
            self._add("complete", {"ok": False})

    def _add(self, name: str, data: object) -> None:
        self._frames.append(f"event: {name}\ndata: {json.dumps(data, separators=(',', ':'))}\n\n")
        self._has_frames.set()


async def unless_busy(events: AsyncGenerator[Event, None]) -> AsyncGenerator[Event, None]:
    """The same events, once the run has ended. Raises `busy` if it did so, while a status can still tell that."""
    async with aclosing(events):
        seen = [event async for event in events]
    if any(isinstance(event, Failure) and event.code == "busy" for event in seen):
        raise server_is_full()

    async def again() -> AsyncGenerator[Event, None]:
        for event in seen:
            yield event

    return again()


def _without_places(data: dict[str, Any]) -> dict[str, Any]:
    """Where the main database and the knowledge files are is not a tenant's to know."""
    lists = data.keys() & {"notes", "notes_used"}
    return data | {name: [note | {"source": "", "file": ""} for note in data[name]] for name in lists}
