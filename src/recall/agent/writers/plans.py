"""What step 5 can come up with."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.core.answers import AnswerStatus, Origin
from recall.core.findings import Explanation
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.metrics import ChangeQuery, MetricQuery
from recall.core.notes import Note
from recall.core.parts import Part
from recall.memory.reuse.matching import Match
from recall.semantic.compiled import Compiled

EXPLAINED_BY = frozenset({"auto", "waterfall", "contributors"})
"""The charts and analyses that the explanation of a change already is."""


@dataclass(frozen=True)
class Rival:
    """Another query for the same question. That it gives the same rows, or other ones, is evidence."""

    sql: str
    reading: str = ""
    """How it takes the question, if that differs."""
    database: str = ""


@dataclass(frozen=True)
class Plan:
    sql: str
    origin: Origin
    confidence: float
    reasons: Sequence[str]
    """For that confidence, before the rows are known."""
    model: str | None = None
    database: str = ""
    """Where it runs, if that may not be where the question went."""
    by_small_model: bool = False
    match: Match | None = None
    question: str = ""
    """A follow-up in full, where the plan's writer knows better words for it."""
    intent: Intent | None = None
    """The whole request, if the model has said how it reads it."""
    page: Grounding | None = None
    """All that the model was shown."""
    relied_on: Sequence[Note] | None = None
    """The notes that the model says it followed. None if it did not say."""
    rivals: Sequence[Rival] = ()
    analyses: Collection[str] = ()
    """Those that the query makes by itself, since it was taught for them."""
    metric_query: MetricQuery | None = None
    compiled: Compiled | None = None
    """What `metric_query` came to."""
    change: ChangeQuery | None = None
    """The change in its rows that is to be explained."""
    explanation: Explanation | None = None
    """Of that change, if a model has had it worked out already."""

    @property
    def notes(self) -> Sequence[Note]:
        """The stored query or the definitions that it comes from."""
        return [self.match.note] if self.match else self.compiled.notes if self.compiled else ()

    def report(self) -> tuple[str, Mapping[str, Any]]:
        matched = self.match.note.text if self.match else None
        message = f'From the {"cached" if self.origin == "cache" else "taught"} question "{matched}"'
        data = {"sql": self.sql, "origin": self.origin, "model": self.model, "matched": matched}
        if self.metric_query:
            return f"Compiled from the definition of {', '.join(self.metric_query.metrics)}", data
        return message if matched else f"Written by {self.model}" if self.model else self.reasons[0], data


@dataclass(frozen=True)
class NoPlan:
    status: AnswerStatus
    text: str
    model: str | None = None
    suggestions: tuple[str, ...] = ()
    intent: Intent | None = None
    """What the message turned out to be, if it is no question about the data."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        if self.intent:
            return self.intent.report()
        return f"No query: {self.status.replace('_', ' ')}", {"status": self.status, "model": self.model}


@dataclass(frozen=True)
class Task:
    title: str = ""
    plan: Plan | None = None
    """None if it is still to be written."""
    part: Part | None = None
    """The request's question that it answers. None for a step that a model thought of."""

    @property
    def table_names(self) -> set[str]:
        """What a later query may call its rows."""
        return {table_name(self.title), table_name(self.part.question if self.part else self.title)}


def table_name(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower()).strip("_")


@dataclass(frozen=True)
class Tasks:
    tasks: list[Task]

    def report(self) -> tuple[str, Mapping[str, Any]]:
        titles = [task.title for task in self.tasks]
        return f"{len(titles)} queries: {'; '.join(titles)}", {"tasks": titles}


Written = Plan | Tasks | NoPlan
