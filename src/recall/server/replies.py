"""What the routes return. These are the OpenAPI types, from which the page's own are generated."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from recall.app.health import State
from recall.core.access import Role
from recall.core.answers import AnswerStatus, Origin
from recall.core.events import Phase
from recall.core.notes import Authority, Kind, NoteStatus


class Problem(BaseModel):
    code: str
    message: str
    hint: str


class ErrorReply(BaseModel):
    error: Problem


class Caution(BaseModel):
    code: str
    message: str


class Result(BaseModel):
    sql: str
    title: str
    columns: list[str]
    types: list[str]
    rows: list[list[Any]]
    truncated: bool
    cost: float
    warnings: list[Caution]


class Note(BaseModel):
    id: str
    kind: Kind
    topic: str
    text: str
    scope: str | None
    sql: str | None
    check: dict[str, str] | None
    reason: str
    authority: Authority
    status: NoteStatus
    status_reason: str
    version: int
    disputed_by: list[str]
    author: str
    shared: bool
    owner: str
    created_at: datetime


class Notes(BaseModel):
    notes: list[Note]


class Finding(BaseModel):
    kind: str
    text: str
    column: str
    values: dict[str, Any]


class Verification(BaseModel):
    ok: bool
    asked: list[str]
    delivered: list[str]
    missing: list[str]
    reasons: list[str]


class Source(BaseModel):
    title: str
    url: str


class Usage(BaseModel):
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    model_seconds: float


class Answer(BaseModel):
    id: str
    question: str
    status: AnswerStatus
    text: str
    origin: Origin | None
    model: str | None
    matched: str | None
    suggestions: list[str]
    sql: str | None
    columns: list[str]
    rows: list[list[Any]]
    results: list[Result]
    charts: list[dict[str, Any]]
    diagrams: list[str]
    findings: list[Finding]
    verification: Verification
    sources: list[Source]
    confidence: float
    confidence_reasons: list[str]
    warnings: list[Caution]
    notes_used: list[Note]
    usage: Usage


class StatusEvent(BaseModel):
    type: Literal["status"]
    phase: Phase
    state: Literal["started", "finished", "failed"]
    message: str
    data: dict[str, Any]
    duration: float | None


class PlanEvent(BaseModel):
    type: Literal["plan_ready"]
    strategy: Origin
    sql: str
    title: str


class RetryEvent(BaseModel):
    type: Literal["reflection_retry"]
    code: str
    error: str
    retry: int


class Exchange(BaseModel):
    prompt: str
    steps: list[StatusEvent | PlanEvent | RetryEvent]
    answer: Answer | None
    error: Problem | None
    retired: bool
    asked_at: datetime


class History(BaseModel):
    session_id: str
    history: list[Exchange]


class Session(BaseModel):
    id: str
    title: str
    updated_at: datetime


class Sessions(BaseModel):
    sessions: list[Session]


class Affected(BaseModel):
    id: str
    kind: str
    topic: str
    text: str
    sql: str | None
    status: str
    reason: str
    before: Result | None
    after: Result | None


class Change(BaseModel):
    note: Note | None
    replaced: Note | None
    conflicts: list[Note]
    affected: list[Affected]


class Amendment(BaseModel):
    change: Change
    question: str
    result: Result | None


class Column(BaseModel):
    name: str
    sql_name: str
    type: str
    nullable: bool
    comment: str
    choices: list[str]


class ForeignKey(BaseModel):
    columns: list[str]
    table: str
    references: list[str]
    is_inferred: bool


class Table(BaseModel):
    name: str
    sql_name: str
    kind: str
    comment: str
    columns: list[Column]
    primary_key: list[str]
    foreign_keys: list[ForeignKey]
    notices: list[str]


class Schema(BaseModel):
    dialect: str
    tables: list[Table]


class Diagram(BaseModel):
    mermaid: str
    text: str


class Cleared(BaseModel):
    deleted: int
    remaining: int


class Check(BaseModel):
    status: State
    detail: str
    count: int | None


class Health(BaseModel):
    status: State
    checks: dict[str, Check]


class Download(BaseModel):
    label: str
    done: int
    total: int
    error: str


class AuditEntry(BaseModel):
    id: int
    at: datetime
    who: str
    tenant: str
    action: str
    subject: str
    detail: dict[str, Any]


class Audit(BaseModel):
    entries: list[AuditEntry]


class Caller(BaseModel):
    role: Role
    tenant: str
    person: str


class Setup(BaseModel):
    caller: Caller
    database: str | None
    model: str | None
    can_choose_model: bool
    download: Download | None
    suggestions: list[str]
