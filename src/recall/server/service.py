"""Health, and the choice of a model."""

from typing import Any

from fastapi import APIRouter, Response

from recall.app.health import check_health
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.server import bodies, replies
from recall.server.context import Current

router = APIRouter(tags=["Service"])


@router.get("/health", response_model=replies.Health)
async def liveness() -> Any:
    """Whether the process answers. It depends on nothing, so a database that is down gets nothing restarted."""
    return {"status": "healthy", "checks": {}}


@router.get("/api/v1/health", response_model=replies.Health, responses={503: {"model": replies.Health}})
@router.get("/health/dependencies", response_model=replies.Health, responses={503: {"model": replies.Health}})
def dependencies(workspace: Current, response: Response) -> Any:
    health = check_health(workspace.wiring)
    response.status_code = 503 if health.status == "unhealthy" else 200
    return jsonable(health)


@router.get("/api/v1/setup", response_model=replies.Setup)
def setup(workspace: Current) -> Any:
    wiring = workspace.wiring
    return {
        "database": wiring.source or None,
        "model": wiring.model.name if wiring.model else None,
        "can_choose_model": not (wiring.model or wiring.configuration.settings.model),
        "download": jsonable(workspace.model_setup.download),
        "suggestions": workspace.suggestions(),
    }


@router.post("/api/v1/setup", response_model=replies.Setup)
def choose_model(body: bodies.ModelChoice, workspace: Current) -> Any:
    """Sets up a model where there is none: with a key, for as long as the server runs, or by the local download."""
    if workspace.wiring.model or workspace.wiring.configuration.settings.model:
        raise RecallError("bad_settings", "The model has been decided.", "Start the server again with another --model.")
    if body.provider == "local":
        workspace.model_setup.use_local()
    else:
        workspace.model_setup.use_key(body.provider, body.key)
    return setup(workspace)
