"""The record of one question, which each observer is given when it ends."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

from recall.core.answers import Answer, Usage
from recall.core.events import Event, Status


@dataclass
class Request:
    id: str
    trace_headers: Mapping[str, str]
    who: str = ""
    tenant: str = ""


REQUEST: ContextVar[Request | None] = ContextVar("request", default=None)
"""The HTTP request that the current work is for."""


@dataclass
class Run:
    question: str
    model: str
    """The one that would be asked, or `none`."""
    started_ns: int = field(default_factory=time.time_ns)
    ended_ns: int = 0
    events: list[tuple[int, Event]] = field(default_factory=list)
    """Each after its time."""
    model_calls: list[Usage] = field(default_factory=list)
    answer: Answer | None = None
    error: str = ""
    """Its code."""

    @property
    def status(self) -> str:
        return self.answer.status if self.answer else "cancelled" if self.error == "cancelled" else "error"

    @property
    def seconds(self) -> float:
        return (self.ended_ns - self.started_ns) / 1e9

    @property
    def usage(self) -> Usage:
        return sum(self.model_calls, Usage())

    def ended_steps(self) -> Iterator[tuple[int, Status]]:
        return ((at, event) for at, event in self.events if isinstance(event, Status) and event.state != "started")


Observer = Callable[[Run], None]
