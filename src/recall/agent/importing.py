"""Fits an exported memory to this database, then merges it."""

from collections.abc import Sequence
from dataclasses import replace

from recall.agent.database import Database
from recall.agent.teaching import recheck
from recall.core.notes import BY_FILE, Note
from recall.memory.curated import LoadReport
from recall.memory.merging import merge_notes
from recall.memory.notebook import Notebook


def import_notes(notes: Sequence[Note], book: Notebook, database: Database | None) -> LoadReport:
    warnings = []
    sources = {note.source for note in notes} - {""}
    # The same database often has another address on another machine.
    if book.source and len(sources) == 1 and book.source not in sources:
        warnings.append(f"The notes about {sources.pop()} are now about {book.source}.")
        notes = [replace(note, source=note.source and book.source) for note in notes]

    known = {note.id: note.sql for note in book.store.get([note.id for note in notes])}
    unproven = [
        n for n in notes if n.sql and n.status == "active" and n.source == book.source and known.get(n.id) != n.sql
    ]
    broken = (
        {checked.note.id: checked for checked in recheck(unproven, [], database) if checked.problem} if database else {}
    )
    warnings += [f'"{checked.note.topic}" went to review. {checked.problem}' for checked in broken.values()]
    notes = [
        note.moved_to("needs_review", broken[note.id].problem, by=BY_FILE) if note.id in broken else note
        for note in notes
    ]
    return replace(merge_notes(book, notes), warnings=warnings)
