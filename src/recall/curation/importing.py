"""Fits an exported memory to this database, then merges it."""

from collections.abc import Sequence
from dataclasses import replace

from recall.core.notes import BY_FILE, Note
from recall.curation.teaching import recheck
from recall.database.guarded import Database
from recall.memory.curated import LoadReport
from recall.memory.merging import merge_notes
from recall.memory.repository import NoteRepository


def import_notes(exported: Sequence[Note], notes: NoteRepository, database: Database | None) -> LoadReport:
    warnings = []
    sources = {note.source for note in exported} - {""}
    # The same database often has another address on another machine.
    if notes.source and len(sources) == 1 and notes.source not in sources:
        warnings.append(f"The notes about {sources.pop()} are now about {notes.source}.")
        exported = [replace(note, source=note.source and notes.source) for note in exported]

    known = {note.id: note.sql for note in notes.store.get([note.id for note in exported])}
    own = (note for note in exported if note.status == "active" and note.source == notes.source)
    unproven = [note for note in own if note.sql and known.get(note.id) != note.sql]
    broken = {each.note.id: each for each in recheck(unproven, [], database) if each.problem} if database else {}
    warnings += [f'"{checked.note.topic}" went to review. {checked.problem}' for checked in broken.values()]
    exported = [
        note.moved_to("needs_review", broken[note.id].problem, by=BY_FILE) if note.id in broken else note
        for note in exported
    ]
    return replace(merge_notes(notes, exported), warnings=warnings)
