"""What the routes return. These are the OpenAPI types, from which the page's own are generated."""

import operator
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime
from functools import cache, reduce
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import create_model

from recall.app.connections import Connection
from recall.app.model_setup import Download
from recall.core.access import AuditEntry, Caller, Key
from recall.core.answers import Answer
from recall.core.errors import ErrorCode
from recall.core.events import PlanReady, ReflectionRetry, Status, ToolCalled
from recall.core.findings import FindingKind
from recall.core.metrics import Metric
from recall.core.notes import Note
from recall.core.queries import WarningCode
from recall.core.schema import Column, Schema, Table, TableKind
from recall.core.turns import Correction, Session

# What a reply has is promised for good, so it has no more than is needed.
_LEFT_OUT = {
    Note: ("supersedes", "superseded_by", "changed_at", "source", "file", "depends_on", "cites"),
    Schema: ("search_path",),
    Table: ("namespace",),
    Column: ("kind",),
    Caller: ("name",),
}

_PUBLISHED_AS = {
    "AnswerWarning": "Caution",
    "WebPage": "Source",
    "Status": "StatusEvent",
    "ToolCalled": "ToolEvent",
    "PlanReady": "PlanEvent",
    "ReflectionRetry": "RetryEvent",
}
# A later release may add to these, so a client must take any text.
_OPEN_LISTS = (ErrorCode, WarningCode, FindingKind, TableKind)


@cache
def reply(hint: Any) -> Any:
    """The type of a value's JSON, as `jsonable` writes it."""
    if isinstance(hint, type) and is_dataclass(hint):
        members: dict[str, Any] = {field.name: field.type for field in fields(hint) if field.repr}
        for name in getattr(hint, "json_extras", ()):
            members[name] = get_type_hints(getattr(hint, name).fget)["return"]
        shown: Any = {name: reply(own) for name, own in members.items() if name not in _LEFT_OUT.get(hint, ())}
        return create_model(_PUBLISHED_AS.get(hint.__name__, hint.__name__), **shown)
    if hint in _OPEN_LISTS:
        return str
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (list, tuple, dict):
        return origin[tuple(map(reply, inner))]
    return reduce(operator.or_, map(reply, inner)) if origin in (UnionType, Union) else hint


@dataclass
class Problem:
    code: str
    message: str
    hint: str


@dataclass
class ErrorReply:
    error: Problem


@dataclass
class Notes:
    notes: list[Note]


@dataclass
class Review:
    notes: list[Note]
    rivals: dict[str, list[Note]]


@dataclass
class Retired:
    answer_ids: list[str]


@dataclass
class DashboardEntry:
    id: str
    title: str
    author: str
    tile_count: int
    can_change: bool


@dataclass
class Dashboards:
    dashboards: list[DashboardEntry]


@dataclass
class Keys:
    keys: list[Key]


@dataclass
class CreatedKey:
    key: str


@dataclass
class Connections:
    connections: list[Connection]
    most_file_bytes: int
    most_files: int


@dataclass
class Uploaded:
    bytes: int


@dataclass
class Metrics:
    metrics: list[Metric]


@dataclass
class Exchange:
    prompt: str
    steps: list[Status | ToolCalled | PlanReady | ReflectionRetry]
    answer: Answer | None
    error: Problem | None
    retired: bool
    asked_at: datetime


@dataclass
class History:
    session_id: str
    history: list[Exchange]


@dataclass
class Sessions:
    sessions: list[Session]


@dataclass
class Diagram:
    mermaid: str
    text: str


@dataclass
class Drafted:
    draft: Correction | None


@dataclass
class Cleared:
    deleted: int
    remaining: int


@dataclass
class Audit:
    entries: list[AuditEntry]


@dataclass
class Setup:
    caller: Caller
    database: str | None
    databases: list[str]
    model: str | None
    can_choose_model: bool
    download: Download | None
    suggestions: list[str]
