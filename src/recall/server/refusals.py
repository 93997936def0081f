"""Writes each refused request in the audit log."""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recall.app.wiring import Wiring
from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.telemetry.runs import REQUEST

_CODES = {401: "unauthorized", 403: "forbidden", 421: "bad_host", 429: "rate_limited"}
# So that whoever is refused cannot fill the disk by insisting.
_MOST_A_MINUTE = 30


class RefusalAudit:
    def __init__(self, app: ASGIApp, wiring: Wiring) -> None:
        self._app = app
        self._wiring = wiring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_audited(message: Message) -> None:
            if message["type"] == "http.response.start" and (code := _CODES.get(message["status"])):
                await asyncio.to_thread(self._record, scope, code)
            await send(message)

        await self._app(scope, receive, send_audited)

    def _record(self, scope: Scope, code: str) -> None:
        request, replicas, address = REQUEST.get(), self._wiring.replicas, (scope.get("client") or [""])[0]
        assert request is not None
        assert replicas is not None
        if replicas.seconds_to_wait(f"refused/{request.tenant}/{request.who or address}", _MOST_A_MINUTE):
            return
        detail = {"what": f"{scope['method']} {ascii(scope['path'][:300])[1:-1]}", "code": code, "address": address}
        with suppress(RecallError):  # The refusal stands all the same.
            self._wiring.store.seen_by(Caller(request.who, tenant=request.tenant)).record("refused", request.id, detail)
