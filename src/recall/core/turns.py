"""The turns of a chat, and what a person may say of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from recall.core.checks import Checks
from recall.core.metrics import Meaning, MetricQuery
from recall.core.parts import Part
from recall.core.records import new_id, now
from recall.core.schema import Dependency


@dataclass(frozen=True)
class Correction:
    kind: Literal["rule", "preference"]
    topic: str
    text: str
    replaces: str = ""
    """The id of the note that it changes. Without one, that note is found by the topic."""
    check: Checks | None = None


@dataclass(frozen=True)
class Feedback:
    """A wrong answer with neither SQL nor words is only retired."""

    is_right: bool
    sql: str | None = None
    text: str | None = None
    topic: str | None = None
    adds: bool = False
    draft: Correction | None = None
    """The change as a model drafted it from the words, and as the person has seen it."""


@dataclass(frozen=True)
class Edit:
    """A person's own query, in place of one of an earlier answer's."""

    sql: str
    answer_id: str | None = None
    place: int = 0


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A message and what came of it, whatever its route."""

    id: str = field(default_factory=new_id)
    question: str
    sql: str = ""
    """Of its first part. Empty if no query answered it."""
    origin: str = ""
    """The answer's; or `clarify` or `proposal`, where the next message may be a reply; or `unanswered`.

    One with `schema` and no query was answered from the catalog or the notes.
    """
    source: str = ""
    session: str = ""
    standalone: str = ""
    """What it asked of the data, in words that need no earlier question."""
    follow_up: bool = False
    cites: tuple[str, ...] = ()
    served_from: str = ""
    """The id of the verified or cached query that answered it."""
    dialect: str = ""
    depends_on: tuple[Dependency, ...] = ()
    basis: tuple[Meaning, ...] = ()
    """The metrics that its queries computed, as they were defined then."""
    metric_query: MetricQuery | None = None
    """What its SQL was compiled from, if it was."""
    parts: tuple[Part, ...] = ()
    confidence: float = 0
    proposal: Correction | None = None
    asked_at: datetime = field(default_factory=now)

    # As it was shown, in JSON. These hold rows, so only the server's conversations keep them.
    prompt: str = ""
    steps: Sequence[Mapping[str, Any]] = ()
    answer: Mapping[str, Any] | None = None
    error: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Session:
    id: str
    title: str
    updated_at: datetime
