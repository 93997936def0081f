"""A note's life."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from recall.app import browsing
from recall.core.changes import Change
from recall.core.jsonable import jsonable
from recall.core.notes import Note
from recall.insight.graphs import graph_as_mermaid
from recall.memory.lineage import Lineage
from recall.server import bodies
from recall.server.context import Current, DatabaseName
from recall.server.paging import Page
from recall.server.replies import Cleared, Diagram, Notes, Review, reply

router = APIRouter(tags=["Memory"])
_USUAL_MATCHES, _MOST_MATCHES = 50, 1000
Words = Annotated[str, Query(max_length=2000)]


@router.get("/memory", response_model=reply(Notes))
def list_notes(workspace: Current, page: Page, q: Words = "", database: DatabaseName = None) -> Any:
    """Every note in use, or with `q` the best `limit` matches, which is then 50 unless it is given."""
    memory, matches = workspace.memory, min(page.offset + (page.limit or _USUAL_MATCHES), _MOST_MATCHES)
    notes = memory.search(q, limit=matches, database=database) if q.strip() else memory.list(database=database)
    return jsonable(Notes(page.of(notes, is_whole=not q.strip())))


@router.post("/memory", response_model=reply(Change))
def remember(body: bodies.NewNote, workspace: Current) -> Any:
    return jsonable(workspace.memory.remember(**body.model_dump()))


@router.post("/memory/correct", response_model=reply(Change))
def correct(body: bodies.Correction, workspace: Current) -> Any:
    return jsonable(workspace.memory.correct(**body.model_dump()))


@router.post("/memory/forget", response_model=reply(Change))
def forget(body: bodies.Target, workspace: Current) -> Any:
    return jsonable(workspace.memory.forget(**body.model_dump()))


@router.post("/memory/undo", response_model=reply(Change))
def undo(body: bodies.Target, workspace: Current) -> Any:
    return jsonable(workspace.memory.undo(**body.model_dump()))


@router.post("/memory/confirm", response_model=reply(Change))
def confirm(body: bodies.Confirmation, workspace: Current) -> Any:
    return jsonable(workspace.memory.confirm(**body.model_dump()))


@router.post("/memory/resolve", response_model=reply(Change))
def resolve(body: bodies.Resolution, workspace: Current) -> Any:
    return jsonable(workspace.memory.resolve(**body.model_dump()))


@router.post("/memory/share", response_model=reply(Change))
def share(body: bodies.Target, workspace: Current) -> Any:
    """Gives a note to every tenant. For an admin with no tenant."""
    return jsonable(workspace.memory.share(**body.model_dump()))


@router.post("/memory/teach", response_model=reply(Note))
def teach(body: bodies.Teaching, workspace: Current) -> Any:
    return jsonable(workspace.teach(body.question, body.sql, database=body.database))


@router.get("/memory/history", response_model=reply(Notes))
def note_history(workspace: Current, page: Page, topic: Words, database: DatabaseName = None) -> Any:
    return jsonable(Notes(page.of(workspace.memory.history(topic, database=database))))


@router.get("/memory/review", response_model=reply(Review))
def review(workspace: Current, page: Page) -> Any:
    """`rivals` has, by a note's id, those that dispute it, or the one that a reader's feedback would replace."""
    waiting = page.of(workspace.memory.review())
    return jsonable(Review(waiting, browsing.rivals_of(waiting, workspace.wiring)))


@router.get("/memory/forgotten", response_model=reply(Notes))
def forgotten(workspace: Current, page: Page) -> Any:
    """Those that `/memory/undo` would bring back."""
    return jsonable(Notes(page.of(browsing.forgotten_notes(workspace.wiring))))


@router.get("/memory/lineage", response_model=reply(Lineage))
def lineage(workspace: Current, topic: Words) -> Any:
    """What a note is built on, and the metrics, queries and tiles that are built on it."""
    return jsonable(browsing.lineage(topic, workspace.wiring))


@router.get("/memory/graph", response_model=reply(Diagram))
def graph(workspace: Current, topic: Words = "") -> Any:
    found = workspace.project.graph(topic or None)
    return {"mermaid": graph_as_mermaid(found), "text": "Notes, and what they supersede, dispute and depend on."}


@router.post("/cache/clear", response_model=reply(Cleared))
def clear_cache(workspace: Current) -> Any:
    return {"deleted": workspace.memory.clear_cache(), "remaining": len(workspace.memory.list(kind="example"))}
