"""What every route is given."""

from typing import Annotated

from fastapi import Depends, Request

from recall.app.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Current = Annotated[Workspace, Depends(_workspace)]
