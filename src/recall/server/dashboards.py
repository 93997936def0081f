"""Dashboards."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request

from recall.app.workspace import Workspace
from recall.core.dashboards import Dashboard, OpenDashboard
from recall.core.jsonable import jsonable
from recall.server import bodies
from recall.server.context import Current
from recall.server.paging import Page
from recall.server.replies import DashboardEntry, Dashboards, reply
from recall.server.streaming import while_connected

router = APIRouter(prefix="/dashboards", tags=["Dashboards"])
Id = Annotated[str, Path(max_length=200, pattern=bodies.NO_CONTROLS)]
Day = Annotated[str, Query(max_length=10, description="With the other, the days that metric tiles count")]


def _entry(dashboard: Dashboard, workspace: Workspace) -> Any:
    can_change = workspace.dashboards.can_change(dashboard)
    return jsonable(DashboardEntry(dashboard.id, dashboard.title, dashboard.author, len(dashboard.tiles), can_change))


@router.get("", response_model=reply(Dashboards))
def list_dashboards(workspace: Current, page: Page) -> Any:
    return {"dashboards": [_entry(each, workspace) for each in page.of(workspace.dashboards.all())]}


@router.post("", response_model=reply(DashboardEntry))
def create_dashboard(body: bodies.NewDashboard, workspace: Current) -> Any:
    return _entry(workspace.dashboards.create(body.title, body.answer_ids), workspace)


@router.get("/{dashboard_id}", response_model=reply(OpenDashboard))
async def open_dashboard(dashboard_id: Id, workspace: Current, request: Request, start: Day = "", end: Day = "") -> Any:
    """Runs every tile afresh, with the caller's own role and tenant, and with no model."""
    stored = await asyncio.to_thread(workspace.dashboards.get, dashboard_id)
    return jsonable(await while_connected(request.receive, workspace.dashboards.open(stored, start, end)))


@router.patch("/{dashboard_id}", response_model=reply(DashboardEntry))
def rename_dashboard(dashboard_id: Id, body: bodies.Title, workspace: Current) -> Any:
    return _entry(workspace.dashboards.rename(dashboard_id, body.title), workspace)


@router.delete("/{dashboard_id}", status_code=204)
def delete_dashboard(dashboard_id: Id, workspace: Current) -> None:
    workspace.dashboards.delete(dashboard_id)


@router.post("/{dashboard_id}/tiles", response_model=reply(DashboardEntry))
def pin_answers(dashboard_id: Id, body: bodies.Pins, workspace: Current) -> Any:
    return _entry(workspace.dashboards.pin(dashboard_id, body.answer_ids), workspace)


@router.patch("/{dashboard_id}/tiles/{tile_id}", status_code=204)
def change_tile(dashboard_id: Id, tile_id: Id, body: bodies.TileChange, workspace: Current) -> None:
    workspace.dashboards.change_tile(dashboard_id, tile_id, **body.model_dump())


@router.delete("/{dashboard_id}/tiles/{tile_id}", status_code=204)
def remove_tile(dashboard_id: Id, tile_id: Id, workspace: Current) -> None:
    workspace.dashboards.remove_tile(dashboard_id, tile_id)
