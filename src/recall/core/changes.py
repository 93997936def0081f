"""What a change to the memory did, or would do."""

from dataclasses import dataclass, field

from recall.core.notes import Note
from recall.core.queries import Result
from recall.core.turns import Turn


@dataclass(frozen=True)
class Affected:
    """A note that was built on a changed rule, or a past answer (of kind `answer`) that used it."""

    id: str
    kind: str
    topic: str
    text: str
    sql: str | None
    status: str
    """A note's, or `restated` for a metric that follows at once, `dropped` for a cached answer, or `past`."""
    reason: str
    before: Result | None = None
    after: Result | None = None
    """With `before`, what a dry run found: the query that would take its place, and its rows."""
    new_sql: str = field(default="", repr=False)
    """The query behind `after`, where code could write it."""

    @classmethod
    def of_note(cls, note: Note, reason: str) -> "Affected":
        return cls(note.id, note.kind, note.topic, note.text, note.sql, note.status, reason)

    @classmethod
    def of_answer(cls, past: Turn, reason: str) -> "Affected":
        return cls(past.id, "answer", past.question, past.question, past.sql, "past", reason)


@dataclass(frozen=True)
class Change:
    note: Note | None
    """The note as it now stands. None after a purge."""
    conflicts: list[Note] = field(default_factory=list)
    """Notes that it may contradict. Only offers, unless their `disputed_by` names it."""
    affected: list[Affected] = field(default_factory=list)
    replaced: Note | None = None
    warnings: list[str] = field(default_factory=list)
    patch: str = ""
    """If the note now differs from its knowledge file, the diff that would bring the file in line."""
