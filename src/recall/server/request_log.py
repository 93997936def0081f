"""Gives each request an id, and a line in the log."""

import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recall.telemetry.logs import log
from recall.telemetry.runs import REQUEST, Request

_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, started, status = Headers(scope=scope), time.perf_counter(), 500
        given = headers.get("x-request-id", "")
        tracing = {name: headers[name] for name in ("traceparent", "tracestate") if name in headers}
        REQUEST.set(request := Request(given if _ID.fullmatch(given) else secrets.token_hex(8), tracing))

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request.id
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        finally:
            if scope["path"] != "/health":  # Probes would drown the rest.
                seconds = round(time.perf_counter() - started, 3)
                log("request", method=scope["method"], path=scope["path"][:300], status=status, seconds=seconds)
