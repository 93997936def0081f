"""Lets a request in: within the server's capacity, with a key if keys are needed, and within that key's rate."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from recall.app.workspace import Workspace
from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.core.model_calls import ADMISSION, Admission, ModelCalls, server_is_full
from recall.server.errors import problem, problem_of
from recall.telemetry.runs import REQUEST

ADMITTED: ContextVar[Workspace] = ContextVar("admitted")
"""The workspace as the request's key sees it. Routes and tools have no other way to one."""

_OPEN_PATHS = ("/", "/docs", "/openapi.json", "/health")
_LEAST_SPARE, _WORKERS = 8, 8


class Gate:
    def __init__(self, app: ASGIApp, workspace: Workspace, *, is_exposed: bool) -> None:
        self._app = app
        self._workspace = workspace
        self._settings = workspace.wiring.configuration.settings
        self._needs_keys = is_exposed
        self._running = 0
        self._calls = ModelCalls()
        self._workers = ThreadPoolExecutor(_WORKERS)  # Of its own, so that a probe does not queue behind questions.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in _OPEN_PATHS or scope["path"].startswith("/assets/"):
            await self._app(scope, receive, send)
            return
        # Only these do real work. So a server that is full can still be watched.
        weight = int(scope.get("method") in ("POST", "PUT") or scope["path"].startswith("/api/v1/dashboards/"))
        most, running = self._settings.max_requests, self._running
        # Requests that only wait for the model leave some room for those that need none.
        if weight and running >= most + min(self._calls.waiting, max(most // 4, _LEAST_SPARE)):
            await problem_of(server_is_full())(scope, receive, send)
            return
        ADMISSION.set(Admission(self._calls, may_ask=running < most))
        self._running += weight
        try:
            admitted = await asyncio.get_running_loop().run_in_executor(
                self._workers, copy_context().run, self._admit, scope
            )
            if isinstance(admitted, Response):
                await admitted(scope, receive, send)
                return
            entered = ADMITTED.set(admitted)
            try:
                await self._app(scope, receive, send)
            finally:
                ADMITTED.reset(entered)
        finally:
            self._running -= weight

    def _admit(self, scope: Scope) -> Workspace | Response:
        keys, wiring, secret = self._workspace.keys, self._workspace.wiring, _secret(Headers(scope=scope))
        try:
            self._needs_keys = self._needs_keys or keys.are_needed()
            caller: Caller | None = wiring.caller
            if self._needs_keys:
                caller = keys.caller(secret, for_metrics=scope["path"] == "/metrics") if secret else None
        except RecallError as error:
            # Whoever this is has shown no key yet, and is not told where the store is.
            wiring.operator.say(str(error))
            told = RecallError(error.code, "The memory could not be used.", "The server's log has the cause.")
            return problem_of(told)
        if caller and (request := REQUEST.get()):
            request.who, request.tenant = caller.person, caller.tenant
        address = (scope.get("client") or [""])[0]
        who = f"key/{caller.tenant}/{caller.person}" if caller and caller.person else f"address/{address}"
        assert wiring.replicas is not None
        if seconds := wiring.replicas.seconds_to_wait(who, self._settings.rate_limit):
            message = f"The limit is {self._settings.rate_limit:,} requests a minute."
            return problem(429, "rate_limited", message, f"Try again in {seconds} s.", {"Retry-After": str(seconds)})
        if caller is None:
            message = "That key is not known, or has been revoked." if secret else "This server needs a key."
            hint = "Send one from `recall keys create`, as Authorization: Bearer KEY or X-API-Key: KEY."
            return problem(401, "unauthorized", message, hint, {"WWW-Authenticate": "Bearer"})
        return self._workspace.acting_as(caller)


def _secret(headers: Headers) -> str:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    return (headers.get("x-api-key") or (credentials if scheme.lower() == "bearer" else "")).strip()
