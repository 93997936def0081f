"""Keeps the memory in step with a knowledge folder. A person's word outranks a file's."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from recall.core.changes import Affected
from recall.core.notes import BY_FILE, BY_RIVAL, OPEN, Note
from recall.core.records import now
from recall.memory.cascade import hold_dependents
from recall.memory.lifecycle import add, forget, share, supersede
from recall.memory.repository import NoteRepository, digest
from recall.semantic.catalog import CATALOG_KINDS
from recall.semantic.text import split_text, without_synonyms


@dataclass(frozen=True)
class LoadReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    in_review: int = 0
    """Entries that differ from what a person has said, and wait for one."""
    warnings: list[str] = field(default_factory=list)
    affected: list[Affected] = field(default_factory=list)
    """What the changes reach. After a dry run, each has its numbers."""


def is_filed_in(note: Note, places: Sequence[str]) -> bool:
    return note.file.lower().startswith(tuple(map(str.lower, places)))


def sync_folder(notes: NoteRepository, places: Sequence[str], filed: Sequence[Note]) -> LoadReport:
    """In one transaction: store what is new or edited, and retire what the files in these places no longer have."""
    with notes.store.transaction():
        before = notes.select(statuses=None)
        overruled = _overruled(before) | notes.store.barred()
        # What this very load adds was written with the edited rules in view.
        fresh = {note.id for note in filed}
        affected: list[Affected] = []
        outcomes = Counter(_sync_note(notes, note, overruled, fresh, affected) for note in filed)

        kept = {(note.kind, note.key, note.scope) for note in filed}
        for note in notes.changeable(notes.select(statuses=OPEN)):
            is_from_here = note.authority == "curated" and is_filed_in(note, places)
            if is_from_here and note.source == (notes.source or "") and (note.kind, note.key, note.scope) not in kept:
                affected += forget(notes, note, "It was removed from its file.", by=BY_FILE, spare=fresh).affected
                outcomes["removed"] += 1
        others = [note.id for note in before if note.file and not is_filed_in(note, places) and note.status == "active"]
        taken = [note for note in notes.store.get(others) if note.superseded_by in fresh]
    warnings = [
        f'"{note.topic}" replaces the note from {note.file}. `recall memory undo` brings that back.' for note in taken
    ]
    return LoadReport(**outcomes, warnings=warnings, affected=list({item.id: item for item in affected}.values()))


def _overruled(notes: Sequence[Note]) -> set[str]:
    """Digests of what a person has corrected or forgotten. No file brings that back, under any topic."""
    stated = {note.id for note in notes if note.authority == "stated"}
    retired = {digest(note) for note in notes if _was_retired_by_a_person(note, stated)}
    return retired - {digest(note) for note in notes if note.status in OPEN}


def _was_retired_by_a_person(note: Note, stated: set[str]) -> bool:
    is_forgotten = note.status == "forgotten" and note.held_by != BY_FILE
    return note.kind != "example" and (is_forgotten or note.superseded_by in stated)


def _says_the_same(stored: Note, filed: Note) -> bool:
    if stored.kind != "metric" or filed.kind != "metric":
        return stored.content == filed.content
    # dbt's JSON may change where its text does not. A person may word a metric in another order than its file.
    if stored.definition and filed.definition and stored.definition != filed.definition:
        return False
    words = [(without_synonyms(note.text), note.synonyms, note.check) for note in (stored, filed)]
    if stored.definition and filed.definition:
        words = [(split_text(note.text)[0].rstrip("."), note.synonyms, note.check) for note in (stored, filed)]
    return words[0] == words[1]


def _refreshed(twin: Note, filed: Note) -> Note:
    """With all else that its file says. A corrected metric that its file has caught up with is the file's again."""
    if twin.authority != "curated" and twin.kind != "metric":
        return twin
    note = replace(twin, authority="curated", file=filed.file, reason=filed.reason)
    payload = replace(filed.payload, since=twin.payload.since)
    is_recompiled = twin.kind == filed.kind and twin.kind in CATALOG_KINDS and payload != twin.payload
    return replace(note, payload=payload, changed_at=now()) if is_recompiled else note


def _sync_note(
    notes: NoteRepository, note: Note, overruled: Collection[str], fresh: set[str], affected: list[Affected]
) -> str:
    versions = notes.versions(note)
    current = [other for other in versions if other.status in OPEN]
    if twin := next((other for other in current if _says_the_same(other, note)), None):
        if (refreshed := _refreshed(twin, note)) != twin and notes.caller.may_change(twin):
            notes.store.put(twin := refreshed)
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
        affected += supersede(notes, leader, note, spare=fresh).affected
        return "updated"
    note = add(notes, note)
    if note.check:
        affected += hold_dependents(notes, None, note, "is new", spare=fresh)
    return "added"
