"""Health, metrics, the audit log, and the choice of a model."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from recall.app.health import Health, check_health
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.server import bodies
from recall.server.context import Current, DatabaseName
from recall.server.replies import Audit, Setup, reply

router = APIRouter(tags=["Service"])


@router.get("/health", response_model=reply(Health))
async def liveness() -> Any:
    """Whether the process answers. It depends on nothing, so a database that is down gets nothing restarted."""
    return {"status": "healthy", "checks": {}}


@router.get("/api/v1/health", response_model=reply(Health), responses={503: {"model": reply(Health)}})
@router.get("/health/dependencies", response_model=reply(Health), responses={503: {"model": reply(Health)}})
def dependencies(workspace: Current, response: Response) -> Any:
    health = check_health(workspace.wiring)
    response.status_code = 503 if health.status == "unhealthy" else 200
    return jsonable(health)


@router.get("/metrics", include_in_schema=False)
def metrics(workspace: Current, request: Request) -> Response:
    workspace.wiring.caller.require_no_tenant("read the metrics, which count every tenant")
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/v1/audit", response_model=reply(Audit))
def audit(
    workspace: Current,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Annotated[int | None, Query(ge=1, le=2**53, description="An entry's id, for the next page")] = None,
    offset: Annotated[int, Query(ge=0, le=10_000)] = 0,
    who: Annotated[str | None, Query(max_length=200)] = None,
) -> Any:
    """The latest first. For an admin, who sees their own tenant's if they have one."""
    workspace.wiring.caller.require("admin", "read the audit log")
    return jsonable({"entries": workspace.wiring.store.audit(offset + limit, before=before, who=who)[offset:]})


@router.get("/api/v1/setup", response_model=reply(Setup))
def setup(workspace: Current, database: DatabaseName = None) -> Any:
    wiring = workspace.wiring
    place = "Your database" if wiring.caller.tenant else wiring.source
    return {
        "database": ", ".join(workspace.databases) or (wiring.source and place) or None,
        "databases": workspace.databases,
        "model": wiring.model.name if wiring.model else None,
        "caller": jsonable(wiring.caller),
        "can_choose_model": wiring.caller.is_operator and not wiring.configuration.settings.model,
        "download": jsonable(workspace.model_setup.download),
        "suggestions": workspace.suggestions(database),
    }


@router.post("/api/v1/setup", response_model=reply(Setup))
def choose_model(body: bodies.ModelChoice, workspace: Current) -> Any:
    """Sets or replaces the model, unless a setting names one: by a key, until the server stops, or by a download."""
    workspace.wiring.caller.require_operator("choose the model")
    if workspace.wiring.configuration.settings.model:
        raise RecallError("bad_settings", "The model has been decided.", "Start the server again with another --model.")
    if body.provider == "local":
        workspace.model_setup.use_local()
    else:
        workspace.model_setup.use_key(body.provider, body.key)
    workspace.wiring.model = workspace.model_setup.model  # This request began with the one before.
    return setup(workspace)
