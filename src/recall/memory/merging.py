"""Merges exported notes into a memory. A later change wins, so an old export revives nothing."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from recall.core.notes import BY_RIVAL, OPEN, Note
from recall.memory.cascade import hold_dependents
from recall.memory.curated import LoadReport
from recall.memory.repository import NoteRepository, digest


def merge_notes(notes: NoteRepository, exported: Sequence[Note]) -> LoadReport:
    with notes.store.transaction():
        barred = notes.store.barred()
        theirs = {note.id for note in exported}
        # Retirements come first, since they free the topics that their successors take.
        ordered = sorted(exported, key=lambda note: (note.status in OPEN, note.created_at))
        was_in_use = {note.id for note in notes.store.notes(None, statuses=OPEN) if note.id in theirs}
        before = {note.id for note in notes.store.notes(None, statuses=None)}
        outcomes = Counter("unchanged" if digest(note) in barred else _merge(notes, note) for note in ordered)
        # The export has already carried its corrections through its own notes, but not through those made here.
        for note in notes.store.get(theirs):
            if note.id in was_in_use and note.status not in OPEN:
                successor = next(iter(notes.store.get([note.superseded_by or ""])), None)
                hold_dependents(notes, note, successor, "was changed by an import", spare=theirs)
            elif note.id not in before and note.status == "active" and note.check:
                hold_dependents(notes, None, note, "is new", spare=theirs)
    return LoadReport(affected=[], **outcomes, warnings=[])


def _merge(notes: NoteRepository, note: Note) -> str:
    known = next(iter(notes.store.get([note.id])), None)
    if known and not notes.caller.may_change(known):
        return "unchanged"
    if known and (known.key, known.kind, known.scope, known.content) != (note.key, note.kind, note.scope, note.content):
        # A stored note never changes, so an edit made in the export is a new note, with an id that repeats.
        edited = replace(note, id=digest(replace(note, text=f"{note.id} {note.topic} {note.content}"))[:12])
        return _merge(notes, replace(edited, version=known.version + 1)) if note.status in OPEN else "unchanged"
    if known and known.changed_at >= note.changed_at:
        return "unchanged"

    others = [other for other in notes.versions(note) if other.id != note.id]
    rival = next((other for other in others if other.status == "active"), None)
    twins = [other for other in others if other.content == note.content]
    if note.status == "active" and not known and any(t is rival or t.changed_at > note.changed_at for t in twins):
        return "unchanged"
    if note.status == "active" and rival:
        waiting = note.moved_to("needs_review", "It was imported, and differs from the note in use.", by=BY_RIVAL)
        notes.store.put(replace(waiting, shared=bool(known and known.shared)))
        return "in_review"
    notes.store.put(replace(note, source=known.source, shared=known.shared) if known else note)
    return "updated" if known else "added"


def with_others(own: Sequence[Note], exported: Sequence[Note], barred: Collection[str]) -> list[Note]:
    """What an export should now hold: it keeps the notes, and the later changes, that others have put in it."""
    kept = (note for note in exported if digest(note) not in barred)
    return list({note.id: note for note in sorted((*kept, *own), key=lambda note: note.changed_at)}.values())
