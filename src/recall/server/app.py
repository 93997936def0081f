"""Puts the server together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware

from recall.app.workspace import Workspace
from recall.mcp.server import build_server
from recall.server import asking, memory, replies, service, sessions
from recall.server.errors import handle_errors
from recall.server.metrics import Metrics
from recall.server.page import serve_page
from recall.server.protection import Protection

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": replies.ErrorReply, "description": "A code, a message and a next step"}
    for status in ("4XX", "5XX")
}


def build_app(workspace: Workspace) -> FastAPI:
    settings, tools = workspace.wiring.configuration.settings, build_server(workspace, is_remote=True)
    # Host and Origin are checked for every route alike, in Protection. With no session, any replica can answer.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp = tools.streamable_http_app(stateless_http=True, transport_security=unchecked)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with tools.session_manager.run():
            yield

    app = described_app(lifespan=lifespan)
    app.state.workspace = workspace
    app.router.routes.extend(mcp.routes)
    metrics = Metrics()
    workspace.watchers.append(metrics.watch)
    app.get("/metrics", include_in_schema=False)(metrics.reply)
    serve_page(app)
    handle_errors(app)
    origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"])
    app.add_middleware(Protection, hosts=[settings.host, *settings.allowed_hosts], origins=origins)
    return app


def described_app(**options: Any) -> FastAPI:
    """The routes alone, which is enough for their OpenAPI description."""
    app = FastAPI(
        title="Recall", version=version("recall-agent"), docs_url=None, redoc_url=None, responses=_ERRORS, **options
    )
    for router in (asking.router, sessions.router, memory.router):
        app.include_router(router, prefix="/api/v1")
    app.include_router(service.router)
    return app
