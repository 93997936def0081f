"""Standing conventions are delivered by scope, since a task seldom has the words of the rule that it needs."""

from collections.abc import Collection, Sequence

from recall.core.checks import table_checks
from recall.core.notes import BY_CODE, OPEN, Kind, Note
from recall.memory.repository import NoteRepository
from recall.repo.code.scopes import covers, is_label, narrowness

STANDING_KINDS: tuple[Kind, ...] = ("convention", "rule", "preference")


def is_in_force(note: Note) -> bool:
    """A changed file asks for a second look. It must not switch off the rule that guards that very file."""
    return note.status == "active" or (note.status == "needs_review" and note.held_by == BY_CODE)


def standing_notes(notes: NoteRepository, paths: Collection[str] = ()) -> list[Note]:
    """Narrower scope first, then the longest standing. Without paths, those of every scope."""
    standing = [note for note in notes.select(STANDING_KINDS, OPEN) if is_in_force(note) and not _is_about_data(note)]
    if paths:
        binding = {note.id for path in paths for note in binding_at(standing, path)}
        standing = [note for note in standing if note.id in binding or is_label(note.scope)]
    return sorted(sorted(standing, key=lambda note: note.since), key=lambda note: narrowness(note.scope), reverse=True)


def binding_at(notes: Sequence[Note], path: str) -> list[Note]:
    """The notes that cover the path. On one topic the narrowest wins, which is how an exception is made."""
    covering = sorted((note for note in notes if covers(note.scope, path)), key=lambda note: narrowness(note.scope))
    return list({note.key: note for note in covering}.values())


def _is_about_data(note: Note) -> bool:
    return note.kind != "convention" and bool(note.source or table_checks(note.check))
