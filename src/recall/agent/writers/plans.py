"""What step 5 can come up with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.core.answers import AnswerStatus, Origin
from recall.core.notes import Note
from recall.core.parts import Part
from recall.memory.reuse.matching import Match


@dataclass(frozen=True)
class Plan:
    sql: str
    origin: Origin
    confidence: float
    reasons: Sequence[str]
    """For that confidence, before the rows are known."""
    model: str | None = None
    by_small_model: bool = False
    match: Match | None = None
    question: str = ""
    """A follow-up in full, where the plan's writer knows better words for it."""
    examples: Sequence[Note] | None = None
    """The taught questions that its writer was shown."""
    analyses: Collection[str] = ()
    """Those that the query makes by itself, since it was taught for them."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        matched = self.match.note.text if self.match else None
        message = f'From the {"cached" if self.origin == "cache" else "taught"} question "{matched}"'
        data = {"sql": self.sql, "origin": self.origin, "model": self.model, "matched": matched}
        return message if matched else f"Written by {self.model}" if self.model else self.reasons[0], data


@dataclass(frozen=True)
class NoPlan:
    status: AnswerStatus
    text: str
    model: str | None = None
    suggestions: tuple[str, ...] = ()

    def report(self) -> tuple[str, Mapping[str, Any]]:
        return f"No query: {self.status.replace('_', ' ')}", {"status": self.status, "model": self.model}


@dataclass(frozen=True)
class Task:
    title: str = ""
    plan: Plan | None = None
    """None if it is still to be written."""
    part: Part | None = None
    """The request's question that it answers. None for a step that a model thought of."""


@dataclass(frozen=True)
class Tasks:
    tasks: list[Task]

    def report(self) -> tuple[str, Mapping[str, Any]]:
        titles = [task.title for task in self.tasks]
        return f"{len(titles)} queries: {'; '.join(titles)}", {"tasks": titles}


Written = Plan | Tasks | NoPlan
