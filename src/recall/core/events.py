"""The facts that a run reports. Each surface draws them its own way and passes over types it does not know."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from recall.core.answers import Answer, Origin
from recall.core.errors import ErrorCode, RecallError
from recall.core.notes import Note
from recall.core.queries import Row

Phase = Literal[
    "parse_query", "search_knowledge", "search_learnings", "introspect_schema", "generate_sql", "execute_query",
    "format_insight",
]  # fmt: skip


@dataclass(frozen=True)
class Status:
    phase: Phase
    state: Literal["started", "finished", "failed"]
    message: str
    data: Mapping[str, Any] = field(default_factory=dict)
    duration: float | None = None
    """In seconds, once the step has ended."""
    type: Literal["status"] = "status"


@dataclass(frozen=True)
class ToolCalled:
    tool: str
    input: str
    type: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True)
class PlanReady:
    strategy: Origin
    sql: str
    title: str = ""
    type: Literal["plan_ready"] = "plan_ready"


@dataclass(frozen=True)
class ExecutionComplete:
    columns: list[str]
    rows: list[Row]
    truncated: bool
    cost: float
    sql: str
    title: str = ""
    type: Literal["execution_complete"] = "execution_complete"


@dataclass(frozen=True)
class ReflectionRetry:
    code: ErrorCode
    error: str
    retry: int
    type: Literal["reflection_retry"] = "reflection_retry"


@dataclass(frozen=True)
class ArtifactsReady:
    charts: list[dict[str, Any]]
    diagrams: list[str]
    type: Literal["artifacts_ready"] = "artifacts_ready"


@dataclass(frozen=True)
class MemoryChanged:
    notes: list[Note]
    type: Literal["memory_changed"] = "memory_changed"


@dataclass(frozen=True)
class FinalResponse:
    answer: Answer
    type: Literal["final_response"] = "final_response"


@dataclass(frozen=True)
class Failure:
    code: ErrorCode
    message: str
    hint: str
    type: Literal["error"] = "error"


@dataclass(frozen=True)
class Complete:
    ok: bool
    type: Literal["complete"] = "complete"


_Progress = Status | ToolCalled | PlanReady | ExecutionComplete | ReflectionRetry | ArtifactsReady | MemoryChanged
Event = _Progress | FinalResponse | Failure | Complete


def answer_in(event: Event) -> Answer | None:
    """For a reader that wants only how the run ends. Raises the error that it failed with."""
    if isinstance(event, Failure):
        raise RecallError(event.code, event.message, event.hint)
    return event.answer if isinstance(event, FinalResponse) else None
