"""Puts the server together."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware

from recall.app.preflight import prepare_to_serve, warm_up
from recall.app.workspace import Workspace
from recall.mcp.server import build_server
from recall.server import admin, asking, dashboards, memory, service, sessions
from recall.server.errors import handle_errors
from recall.server.gate import ADMITTED, Gate
from recall.server.metrics import router as metric_routes
from recall.server.page import serve_page
from recall.server.protection import BodyLimit, Protection
from recall.server.refusals import RefusalAudit
from recall.server.replies import ErrorReply, reply
from recall.server.request_log import RequestLog
from recall.telemetry.logs import log_question
from recall.telemetry.metrics import Metrics

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": reply(ErrorReply), "description": "A code, a message and a next step"}
    for status in ("4XX", "5XX")
}


def build_app(workspace: Workspace, *, is_exposed: bool = False, warms_up: bool = False) -> FastAPI:
    """`is_exposed`: other machines can reach it, so it asks for a key whatever the store says."""
    prepare_to_serve(workspace)
    wiring = workspace.wiring
    settings, tools = wiring.configuration.settings, build_server(workspace, of_request=ADMITTED.get)
    # Host and Origin are checked for every route alike, in Protection. With no session, any replica can answer.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp = tools.streamable_http_app(stateless_http=True, transport_security=unchecked)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with workspace.serving(), tools.session_manager.run():
            if warms_up:
                threading.Thread(target=warm_up, args=[workspace], daemon=True).start()
            yield

    app = described_app(lifespan=lifespan)
    app.router.routes.extend(mcp.routes)
    app.state.metrics = metrics = Metrics(wiring.model.name if wiring.model else "none")
    wiring.observers += [metrics.observe, log_question]
    wiring.store.backing.listeners.append(metrics.note_changed)
    serve_page(app)
    handle_errors(app)
    origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
    # With keys, a page that reaches the server under another name gains nothing, and probes come by address.
    hosts = [settings.host, *settings.allowed_hosts] if settings.allowed_hosts or not is_exposed else ["*"]
    # The last to be added is the first to see a request.
    app.add_middleware(BodyLimit)
    app.add_middleware(Gate, workspace=workspace, is_exposed=is_exposed)
    app.add_middleware(
        CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
    )
    app.add_middleware(Protection, hosts=hosts, origins=origins)
    app.add_middleware(RefusalAudit, wiring=wiring)
    app.add_middleware(RequestLog)
    return app


def described_app(**options: Any) -> FastAPI:
    """The routes alone, which is enough for their OpenAPI description."""
    app = FastAPI(
        title="Recall", version=version("recall-agent"), docs_url=None, redoc_url=None, responses=_ERRORS, **options
    )
    for router in (asking.router, sessions.router, memory.router, metric_routes, dashboards.router, admin.router):
        app.include_router(router, prefix="/api/v1")
    app.include_router(service.router)
    return app
