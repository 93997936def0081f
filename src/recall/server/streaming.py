"""Sends events as they happen, and stops the work of a client that has left."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from recall.core.errors import RecallError
from recall.core.events import Event, FinalResponse
from recall.core.jsonable import jsonable
from recall.server.errors import BUG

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


class EventStream(Response):
    media_type = "text/event-stream"

    def __init__(self, events: AsyncGenerator[Event, None], status_code: int = 200) -> None:
        self._events = events
        self.status_code = status_code
        self.background = None
        self.init_headers({"X-Accel-Buffering": "no"})  # Or nginx holds the events back.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        async def beat() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await write(": heartbeat\n\n")

        async def relay() -> None:
            async with aclosing(self._events) as events:
                async for event in events:
                    await write(
                        _frame(event.type, jsonable(event.answer if isinstance(event, FinalResponse) else event))
                    )

        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        beating = asyncio.create_task(beat())
        try:
            await while_connected(receive, relay())
        except RecallError:
            return
        except Exception:  # The status has been sent, so the failure can only be told as an event.
            logging.getLogger("recall").exception("A stream failed")
            await write(
                _frame("error", dict(zip(("code", "message", "hint"), BUG, strict=True)))
                + _frame("complete", {"ok": False})
            )
        finally:
            beating.cancel()
        await send({"type": "http.response.body", "body": b""})


def _frame(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data, separators=(',', ':'))}\n\n"
