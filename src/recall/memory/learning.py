"""What is kept after an answer. Asking the same thing again adds nothing."""

from dataclasses import replace

from recall.core.notes import OPEN, Note
from recall.core.payloads import LearningPayload
from recall.core.schema import Schema
from recall.memory.dependencies import tie_to_schema
from recall.memory.repository import NoteRepository, digest
from recall.sql.lessons import Lesson


def learning_note(lesson: Lesson, question: str, schema: Schema, source: str) -> Note:
    note = Note(
        kind="learning",
        topic=lesson.topic,
        text=lesson.text,
        reason=f"Learned while answering: {question}",
        authority="learned",
        source=source,
        depends_on=lesson.depends_on,
        payload=LearningPayload(absent=lesson.absent, quotes_values=lesson.quotes_values),
    )
    return tie_to_schema(note, schema)


def keep_learned(notes: NoteRepository, note: Note) -> Note | None:
    """Store a learning or a cached answer. Returns it if it is new."""
    with notes.store.transaction():
        versions = notes.versions(note)
        is_rejected = any(other.status not in OPEN and other.content == note.content for other in versions)
        current = [other for other in versions if other.status in OPEN]
        # The first lesson on a topic stands. A cached answer gives way to a later one, which saw newer notes.
        stands = any(
            other.authority != "learned" or other.shared or (other.status, other.kind) == ("active", "learning")
            for other in current
        )
        if is_rejected or stands or digest(note) in notes.store.barred():
            return None
        repeat = next((other for other in current if other.content == note.content), None)
        notes.store.delete([other.id for other in current if other is not repeat])
        notes.store.put(replace(note, id=repeat.id, topic=repeat.topic) if repeat else note)
    return None if repeat else note
