"""Keeps other sites' pages from using a server that a browser on this machine can reach."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recall.server.errors import MAX_BODY_BYTES, UPLOADS, problem, too_large

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    # Mermaid sets styles inline. No script may be inline, evaluated or fetched from elsewhere.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class Protection:
    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app = app
        self._hosts = [host.lower() for host in (*LOOPBACK_NAMES, *hosts)]
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        await (self._refusal(Headers(scope=scope), scope["path"]) or self._app)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        try:
            name, origins_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin).netloc
        except ValueError:
            name, origins_host = "", ""
        # A site can point its own name at this machine, and then counts as the same origin. Probes come by address.
        if path != "/health" and not any(fnmatchcase(name, pattern) for pattern in self._hosts):
            return problem(421, "bad_host", "This server does not go by that name.", "Add it to allowed_hosts.")
        if origin and origins_host != host and origin not in self._origins:
            hint = "Add it to allowed_origins."
            return problem(403, "bad_origin", "Pages of that origin may not call this server.", hint)
        # Starlette counts what arrives, but would answer this case in plain text.
        is_large = int(headers.get("content-length", 0)) > MAX_BODY_BYTES
        return too_large() if is_large and not path.startswith(UPLOADS) else None


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, max_body_size=MAX_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app if scope.get("path", "").startswith(UPLOADS) else self._limited)(scope, receive, send)
