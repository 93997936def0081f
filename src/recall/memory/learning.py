"""What is kept after an answer. Asking the same thing again adds nothing."""

from collections.abc import Sequence
from dataclasses import replace

from recall.core.notes import Note
from recall.core.ports import Store
from recall.core.schema import Schema
from recall.memory.dependencies import tie_to_schema
from recall.sql.lessons import Lesson


def learning_note(lesson: Lesson, question: str, schema: Schema, source: str, cites: Sequence[str]) -> Note:
    note = Note(
        kind="learning",
        topic=lesson.topic,
        text=lesson.text,
        reason=f"Learned while answering: {question}",
        authority="learned",
        source=source,
        depends_on=lesson.depends_on,
        cites=tuple(cites),
        details={"absent": list(lesson.absent) if lesson.absent else None, "quotes_values": lesson.quotes_values},
    )
    return tie_to_schema(note, schema)


def keep_learned(store: Store, note: Note) -> Note | None:
    """Store a learning or an example, unless its topic already has one. Returns it if it was stored."""
    with store.transaction():
        earlier = store.notes(note.source, kinds=[note.kind], statuses=None, key=note.key)
        if any(other.status == "active" for other in earlier):
            return None
        note = replace(note, version=len(earlier) + 1)
        store.put(note)
    return note
