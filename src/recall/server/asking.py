"""Questions, queries, the schema, and verdicts on answers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from recall.agent.answer.without_query import draw_schema, draw_tables
from recall.app.workspace import Workspace
from recall.core.answers import Answer
from recall.core.events import Event, answer_in
from recall.core.jsonable import jsonable
from recall.core.model_calls import ADMISSION
from recall.core.queries import Result
from recall.core.schema import Schema
from recall.core.turns import Correction, Edit, Feedback
from recall.curation.feedback import Amendment
from recall.server import bodies
from recall.server.context import Current, DatabaseName
from recall.server.paging import Page
from recall.server.replies import Diagram, Drafted, reply
from recall.server.streaming import EventStream, unless_busy, while_connected

router = APIRouter(tags=["Asking"])
_EVENTS = {"text/event-stream": {"schema": {"type": "object", "required": ["event", "data"]}}}


def _events(body: bodies.Question, workspace: Workspace) -> AsyncGenerator[Event, None]:
    edit, talk = Edit(**body.edit.model_dump()) if body.edit else None, workspace.conversations
    return talk.stream(
        body.prompt, body.session_id, fresh=body.fresh, database=body.database, edit=edit, retry=body.retry
    )


@router.post("/agent/stream", response_class=Response, responses={200: {"content": _EVENTS}})
async def stream(body: bodies.Question, workspace: Current, request: Request) -> Response:
    """Server-sent events: `status`, `tool_call`, `plan_ready`, `reflection_retry`, `execution_complete`,
    `artifacts_ready` and `memory_changed`, then `final_response` or `error`, then `complete`."""
    events = _events(body, workspace)
    if (admission := ADMISSION.get()) and not admission.may_ask:
        events = await while_connected(request.receive, unless_busy(events))
    return EventStream(events, for_tenant=bool(workspace.wiring.caller.tenant))


@router.post("/ask", response_model=reply(Answer))
async def ask(body: bodies.Question, workspace: Current, request: Request) -> Any:
    async def answer() -> Answer:
        async with aclosing(_events(body, workspace)) as events:
            async for event in events:
                if answered := answer_in(event):
                    return answered
        raise AssertionError("Every stream holds an answer or an error.")

    return jsonable(await while_connected(request.receive, answer()))


@router.post("/query", response_model=reply(Result))
async def query(body: bodies.Query, workspace: Current, request: Request) -> Any:
    """Runs one SELECT through the guard, the limits and the masks."""
    return jsonable(await while_connected(request.receive, workspace.analyst.run(body.sql, body.database)))


@router.get("/schema", response_model=reply(Schema))
def schema(workspace: Current, page: Page, database: DatabaseName = None) -> Any:
    whole = workspace.schema(database=database)
    return jsonable(replace(whole, tables=tuple(page.of(whole.tables))))


@router.get("/schema/diagram", response_model=reply(Diagram))
def schema_diagram(
    workspace: Current, table: Annotated[str, Query(max_length=500)] = "", database: DatabaseName = None
) -> Any:
    """The ER diagram, or that of one table and its neighbours."""
    whole = workspace.schema(database=database)
    mermaid, text = draw_tables([named], whole) if (named := whole.table(table)) else draw_schema(table, whole)
    return {"mermaid": mermaid, "text": text}


@router.post("/feedback", response_model=reply(Amendment))
async def feedback(body: bodies.Feedback, workspace: Current) -> Any:
    """`right` teaches the answer's query. `wrong` retires it, and takes a correction in words or in SQL. A reader's
    verdict waits in the review queue, as a note of kind `feedback`."""
    talk = workspace.conversations
    draft = Correction(**body.draft.model_dump()) if body.draft else None
    said = Feedback(body.verdict == "right", body.sql, body.correction, body.topic, body.adds, draft)
    past = await asyncio.to_thread(talk.answer, body.answer_id, body.session_id)
    return jsonable(await talk.judge(past, said, dry_run=body.dry_run))


@router.post("/feedback/draft", response_model=reply(Drafted))
async def draft_feedback(body: bodies.DraftRequest, workspace: Current, request: Request) -> Any:
    """A capable model drafts the change to a note that a correction calls for. Nothing is changed until the draft is
    sent to `/feedback`. It is null without such a model."""
    talk = workspace.conversations
    past = await asyncio.to_thread(talk.answer, body.answer_id, None)
    return jsonable(Drafted(await while_connected(request.receive, talk.draft(past, body.correction, body.topic))))
