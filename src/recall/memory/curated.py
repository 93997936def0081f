"""Keeps the memory in step with a knowledge folder. A person's word outranks a file's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from recall.core.notes import BY_FILE, BY_RIVAL, OPEN, Note
from recall.memory.cascade import hold_dependents
from recall.memory.lifecycle import add, forget, share, supersede
from recall.memory.repository import NoteRepository, digest


@dataclass(frozen=True)
class LoadReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    in_review: int = 0
    """Entries that differ from what a person has said, and wait for one."""
    warnings: list[str] = field(default_factory=list)


def sync_folder(notes: NoteRepository, folder: str, filed: Sequence[Note]) -> LoadReport:
    """In one transaction: store what is new or edited, and retire what the folder no longer has."""
    with notes.store.transaction():
        before = notes.select(statuses=None)
        overruled = _overruled(before) | notes.store.barred()
        # What this very load adds was written with the edited rules in view.
        fresh = {note.id for note in filed}
        outcomes = Counter(_sync_note(notes, note, overruled, fresh) for note in filed)

        kept = {(note.kind, note.key, note.scope) for note in filed}
        for note in notes.changeable(notes.select(statuses=OPEN)):
            is_from_here = note.authority == "curated" and note.file.startswith(f"{folder}/")
            if is_from_here and note.source == (notes.source or "") and (note.kind, note.key, note.scope) not in kept:
                forget(notes, note, "It was removed from its file.", by=BY_FILE, spare=fresh)
                outcomes["removed"] += 1
        elsewhere = (note for note in before if note.file and not note.file.startswith(f"{folder}/"))
        others = [note.id for note in elsewhere if note.status == "active"]
        taken = [note for note in notes.store.get(others) if note.superseded_by in fresh]
    warnings = [
        f'"{note.topic}" replaces the note from {note.file}. `recall memory undo` brings that back.' for note in taken
    ]
    return LoadReport(**outcomes, warnings=warnings)


def _overruled(notes: Sequence[Note]) -> set[str]:
    """Digests of what a person has corrected or forgotten. No file brings that back, under any topic."""
    stated = {note.id for note in notes if note.authority == "stated"}
    retired = {digest(note) for note in notes if _was_retired_by_a_person(note, stated)}
    return retired - {digest(note) for note in notes if note.status in OPEN}


def _was_retired_by_a_person(note: Note, stated: set[str]) -> bool:
    is_forgotten = note.status == "forgotten" and note.held_by != BY_FILE
    return note.kind != "example" and (is_forgotten or note.superseded_by in stated)


def _sync_note(notes: NoteRepository, note: Note, overruled: set[str] | frozenset[str], fresh: set[str]) -> str:
    versions = notes.versions(note)
    current = [other for other in versions if other.status in OPEN]
    if twin := next((other for other in current if other.content == note.content), None):
        is_restated = twin.authority == "curated" and (twin.file, twin.reason) != (note.file, note.reason)
        if is_restated and notes.caller.may_change(twin):
            notes.store.put(twin := replace(twin, file=note.file, reason=note.reason))
        if note.shared and not twin.shared and twin.status == "active":
            share(notes, twin)
            return "updated"
        return "unchanged"
    if digest(note) in overruled:
        return "unchanged"

    leader = next((other for other in current if other.held_by != BY_RIVAL), None)
    # Two folders that define one topic must not take it from each other at every load.
    was_loaded_before = any((old.file, old.content) == (note.file, note.content) for old in versions)
    if leader and leader.file != note.file and was_loaded_before:
        return "unchanged"
    latest = leader or next((other for other in reversed(versions) if other.held_by != BY_RIVAL), None)
    successors = notes.store.get([latest.superseded_by]) if latest and latest.superseded_by else []
    stated = {other.id for other in successors if other.authority == "stated"}
    if latest and (latest.authority == "stated" if leader else _was_retired_by_a_person(latest, stated)):
        for proposal in current:
            if proposal.held_by == BY_RIVAL:
                notes.store.put(proposal.moved_to("forgotten", "Its file was edited again.", by=BY_FILE))
        reason = f"{note.file} differs from what a person has said on this topic."
        add(notes, note.moved_to("needs_review", reason, by=BY_RIVAL))
        return "in_review"
    if leader:
        supersede(notes, leader, note, spare=fresh)
        return "updated"
    note = add(notes, note)
    if note.check:
        hold_dependents(notes, None, note, "is new", spare=fresh)
    return "added"
