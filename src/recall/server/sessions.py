"""Stored conversations."""

from typing import Annotated, Any

from fastapi import APIRouter, Path

from recall.core.jsonable import jsonable
from recall.server import bodies
from recall.server.context import Current
from recall.server.paging import Page
from recall.server.replies import History, Retired, Sessions, reply

router = APIRouter(prefix="/sessions", tags=["Conversations"])
SessionId = Annotated[str, Path(max_length=200, pattern=bodies.NO_CONTROLS)]


@router.get("", response_model=reply(Sessions))
def list_sessions(workspace: Current, page: Page) -> Any:
    return jsonable({"sessions": page.of(workspace.conversations.sessions())})


@router.get("/{session_id}/history", response_model=reply(History))
def history(session_id: SessionId, workspace: Current, page: Page) -> Any:
    talk = workspace.conversations
    turns = [jsonable(turn) | {"retired": talk.is_retired(turn)} for turn in page.of(talk.history(session_id))]
    return {"session_id": session_id, "history": turns}


@router.get("/{session_id}/retired", response_model=reply(Retired))
def retired(session_id: SessionId, workspace: Current, page: Page) -> Any:
    """Which of its answers no longer stand, without their rows."""
    return {"answer_ids": page.of(workspace.conversations.retired(session_id))}


@router.patch("/{session_id}", status_code=204)
def rename_session(session_id: SessionId, body: bodies.Title, workspace: Current) -> None:
    workspace.conversations.rename(session_id, body.title)


@router.delete("/{session_id}", status_code=204)
def delete_session(session_id: SessionId, workspace: Current) -> None:
    workspace.conversations.delete(session_id)
