"""What step 5 can come up with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.core.answers import AnswerStatus, Origin
from recall.core.notes import Note
from recall.core.requests import Part
from recall.memory.reuse.matching import Match


@dataclass(frozen=True)
class Plan:
    sql: str
    origin: Origin
    model: str | None = None
    match: Match | None = None
    question: str = ""
    """A follow-up in full, where the plan's writer knows better words for it."""
    basis: tuple[float, str] | None = None
    """For a query that code wrote or took from the answer before: its confidence, and why."""
    examples: Sequence[Note] | None = None
    """The taught questions that its writer was shown."""
    fixes: tuple[str, ...] = ()
    """The faults that code put right in a model's query."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        matched = self.match.note.text if self.match else None
        message = f'From the {"cached" if self.origin == "cache" else "taught"} question "{matched}"'
        data = {"sql": self.sql, "origin": self.origin, "model": self.model, "matched": matched}
        return message if matched else self.basis[1] if self.basis else f"Written by {self.model}", data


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
