"""Merges exported notes into a memory. A later change wins, so an old export revives nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from recall.core.notes import BY_RIVAL, OPEN, Note
from recall.memory.cascade import hold_dependents
from recall.memory.curated import LoadReport
from recall.memory.notebook import Notebook, digest


def merge_notes(book: Notebook, notes: Sequence[Note]) -> LoadReport:
    with book.store.transaction():
        barred = book.store.barred()
        theirs = {note.id for note in notes}
        # Retirements come first, since they free the topics that their successors take.
        ordered = sorted(notes, key=lambda note: (note.status in OPEN, note.created_at))
        was_in_use = {note.id for note in book.store.notes(None, statuses=OPEN) if note.id in theirs}
        before = {note.id for note in book.store.notes(None, statuses=None)}
        outcomes = Counter("unchanged" if digest(note) in barred else _merge(book, note) for note in ordered)
        # The export has already carried its corrections through its own notes, but not through those made here.
        for note in book.store.get(theirs):
            if note.id in was_in_use and note.status not in OPEN:
                successor = next(iter(book.store.get([note.superseded_by or ""])), None)
                hold_dependents(book, note, successor, "was changed by an import", spare=theirs)
            elif note.id not in before and note.status == "active" and note.check:
                hold_dependents(book, None, note, "is new", spare=theirs)
    return LoadReport.counting(outcomes)


def _merge(book: Notebook, note: Note) -> str:
    known = next(iter(book.store.get([note.id])), None)
    if known and not book.caller.may_change(known):
        return "unchanged"
    if known and (known.key, known.kind, known.scope, known.content) != (note.key, note.kind, note.scope, note.content):
        # A stored note never changes, so an edit made in the export is a new note, with an id that repeats.
        edited = replace(note, id=digest(replace(note, text=f"{note.id} {note.topic} {note.content}"))[:12])
        return _merge(book, replace(edited, version=known.version + 1)) if note.status in OPEN else "unchanged"
    if known and known.changed_at >= note.changed_at:
        return "unchanged"

    others = [other for other in book.versions(note) if other.id != note.id]
    rival = next((other for other in others if other.status == "active"), None)
    twins = [other for other in others if other.content == note.content]
    if note.status == "active" and not known and any(t is rival or t.changed_at > note.changed_at for t in twins):
        return "unchanged"
    if note.status == "active" and rival:
        waiting = note.moved_to("needs_review", "It was imported, and differs from the note in use.", by=BY_RIVAL)
        book.store.put(replace(waiting, shared=bool(known and known.shared)))
        return "in_review"
    book.store.put(replace(note, source=known.source, shared=known.shared) if known else note)
    return "updated" if known else "added"
