"""Views of the memory that the page needs beside its lists."""

from collections.abc import Sequence

from recall.app.choosing import with_note, with_source
from recall.app.wiring import Wiring
from recall.core.notes import BY_UNDO, OPEN, Note
from recall.curation.proposals import note_at_stake
from recall.memory.lineage import Lineage, lineage_of
from recall.memory.repository import NAMED_KINDS


def rivals_of(waiting: Sequence[Note], wiring: Wiring) -> dict[str, list[Note]]:
    """By a note's id: those that dispute it, or for a reader's feedback the one that it would replace."""

    def rivals(note: Note) -> list[Note]:
        notes = (with_source(note.source, wiring) or wiring).notes
        if note.kind == "feedback":
            return list(filter(None, [note_at_stake(note, notes)]))
        return notes.store.get(note.disputed_by)

    return {note.id: own for note in waiting if (own := rivals(note))}


def forgotten_notes(wiring: Wiring) -> list[Note]:
    """Those that an undo would bring back, the latest first."""
    every = wiring.all_notes.select(NAMED_KINDS, statuses=None)
    in_use = {(note.key, note.scope, note.source) for note in every if note.status in OPEN}
    gone = (note for note in every if note.status == "forgotten" and note.held_by != BY_UNDO)
    latest = {(note.key, note.scope, note.source): note for note in sorted(gone, key=lambda note: note.changed_at)}
    return sorted((latest[key] for key in latest.keys() - in_use), key=lambda note: note.changed_at, reverse=True)


def lineage(reference: str, wiring: Wiring) -> Lineage:
    own = with_note(reference, None, wiring)
    own.failure()  # Metrics are only prose until their database has been looked at.
    return lineage_of(own.notes, own.notes.target(reference, None))
