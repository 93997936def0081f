"""The metrics."""

from typing import Any

from fastapi import APIRouter, Request

from recall.app.metrics import run_metrics
from recall.core.jsonable import jsonable
from recall.core.queries import Result
from recall.server import bodies
from recall.server.context import Current, DatabaseName
from recall.server.paging import Page
from recall.server.replies import Metrics, reply
from recall.server.streaming import while_connected

router = APIRouter(tags=["Metrics"])


@router.get("/metrics", response_model=reply(Metrics))
def list_metrics(workspace: Current, page: Page, database: DatabaseName = None) -> Any:
    """Each metric, with the dimensions that it can be grouped by."""
    return jsonable(Metrics(page.of(workspace.metrics.list(database=database))))


@router.post("/metrics/query", response_model=reply(Result))
async def query_metrics(body: bodies.MetricQuery, workspace: Current, request: Request) -> Any:
    """The group columns, then the metrics, compiled from their definitions."""
    running = run_metrics(workspace.wiring.at(body.database), **body.model_dump(exclude={"database"}))
    return jsonable(await while_connected(request.receive, running))
