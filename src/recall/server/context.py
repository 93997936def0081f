"""What every route is given."""

from typing import Annotated

from fastapi import Depends, Query, Security
from fastapi.security import APIKeyHeader, HTTPBearer

from recall.app.workspace import Workspace
from recall.server.gate import ADMITTED


# The gate has checked the key. These two only tell OpenAPI how one is sent.
async def _workspace(
    _bearer: Annotated[object, Security(HTTPBearer(auto_error=False))],
    _header: Annotated[object, Security(APIKeyHeader(name="X-API-Key", auto_error=False))],
) -> Workspace:
    return ADMITTED.get()


Current = Annotated[Workspace, Depends(_workspace)]
DatabaseName = Annotated[str | None, Query(max_length=200, description="One of several databases")]
