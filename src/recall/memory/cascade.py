"""Carries a change through: what was built on the old note is not served until a person has confirmed it."""

from collections.abc import Collection
from dataclasses import replace

from recall.core.changes import Affected
from recall.core.notes import (
    BY_CODE,
    BY_SCHEMA,
    DERIVED_KINDS,
    OPEN,
    PROJECT_KINDS,
    Note,
)
from recall.core.payloads import QueryPayload
from recall.memory.checks import made_to_comply
from recall.memory.links import compiles, computes, link_to, same_words, sharing_its_sql
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.sql.dialects import dialect_named


def hold_dependents(
    notes: NoteRepository,
    old: Note | None,
    new: Note | None,
    what_happened: str,
    *,
    spare: Collection[str] = (),
    mark: str = "",
) -> list[Affected]:
    """Send to review what cites `old`, names it, or breaks the check of `new`. Also lists the answers that used it.

    Each is marked as held by the changed note, or by `mark`.
    """
    cause = new or old
    assert cause is not None
    source = (old or cause).source or None
    old_ids = {note.id for note in notes.lineage([old], forwards=False)} if old else set()
    spared, affected = {*spare, *old_ids, cause.id}, []
    is_compiled = old is not None and compiles(notes, old)
    if old and new and old.id != new.id and (old.definition == new.definition if is_compiled else same_words(old, new)):
        old, old_ids = None, set()  # Its meaning is as it was.
    relatives = set() if is_compiled or old is None else sharing_its_sql(notes, old, old_ids)
    # Nothing is built on one person's preference, and it must not put their team's queries out of use.
    for each in [] if cause.owner else notes.audience(cause):
        is_own = each.caller.tenant == notes.caller.tenant
        if not is_own and not each.store.get([cause.id]):
            continue  # That tenant has a rule of its own on the topic.
        restating = _restating(each, old) if old and old.kind in PROJECT_KINDS else []
        for note in each.changeable([*each.store.notes(source, kinds=DERIVED_KINDS, statuses=OPEN), *restating]):
            if note.id in spared or (note.shared and not cause.shared):
                continue
            # Whether a query follows a compiled metric is told from their SQL, by `restating`.
            is_compared = is_compiled and (note.kind == "query" or computes(note, old))
            link = link_to(note, None, set(), new) if is_compared else link_to(note, old, old_ids, new)
            link = "repeats" if note in restating else link or "computes" * (note.id in relatives)
            if not link:
                continue
            reason = f'It {link} "{cause.topic}", which {what_happened}.'
            item = _hold(each, note, reason, mark or cause.id, _proposal(note, old, new))
            affected += [item] * is_own

    used = {item.id for item in affected} | (set() if is_compiled else old_ids)
    past = (answer for answer in notes.store.turns(None) if used.intersection([*answer.cites, answer.served_from]))
    reason = f'It was answered before "{cause.topic}" {what_happened}.'
    return affected + [Affected.of_answer(answer, reason) for answer in past]


def _hold(notes: NoteRepository, note: Note, reason: str, holder: str, new_sql: str) -> Affected:
    if note.kind == "example":  # The model can write it again, so nobody need look at it.
        notes.store.delete([note.id])
        return replace(Affected.of_note(note, reason), status="dropped", new_sql=new_sql)
    # One that is already waiting gets a second cause, so that undoing either alone cannot release it.
    is_waiting = note.status == "needs_review" and note.held_by not in (BY_SCHEMA, BY_CODE)
    held = note.moved_to("needs_review", reason, by=" ".join([*[note.held_by] * is_waiting, holder]))
    if isinstance(held.payload, QueryPayload):
        held = replace(held, payload=replace(held.payload, proposed=new_sql))
    notes.store.put(held)
    return replace(Affected.of_note(held, reason), new_sql=new_sql)


def _proposal(note: Note, old: Note | None, new: Note | None) -> str:
    dialect = note.payload_as(QueryPayload).dialect
    if not (new and note.sql and dialect):
        return ""
    return made_to_comply(note.sql, dialect_named(dialect), new.check, old.check if old else None)


def release_dependents(notes: NoteRepository, cause: Note) -> list[Affected]:
    """Put back what was held because of this note, unless something else holds it too."""
    released = [(each, _release(each, cause)) for each in notes.audience(cause)]
    return [item for each, items in released if each.caller.tenant == notes.caller.tenant for item in items]


def _release(notes: NoteRepository, cause: Note) -> list[Affected]:
    released = []
    held = notes.store.notes(cause.source or None, kinds=(*DERIVED_KINDS, *PROJECT_KINDS), statuses=["needs_review"])
    for note in notes.changeable(held):
        holders = note.held_by.split()
        if cause.id not in holders:
            continue
        if remaining := [holder for holder in holders if holder != cause.id]:
            notes.store.put(note.moved_to("needs_review", note.status_reason, by=" ".join(remaining)))
        elif not any(other.status == "active" for other in notes.versions(note)):
            notes.store.put(restored := note.moved_to("active"))
            released.append(Affected.of_note(restored, "It is back in use."))
    return released


def _restating(notes: NoteRepository, old: Note) -> list[Note]:
    """Other notes about code that say what this retired one said. One with a scope of its own is an exception."""
    restatements = Restatements(notes, only=[old.id])
    peers = (note for note in notes.select(PROJECT_KINDS, OPEN) if note.scope in (None, old.scope))
    # Two rules that check different things are different rules, however alike their words are.
    alike = (note for note in peers if not (note.check and old.check and note.check != old.check))
    return [note for note in alike if any(restatements.find(note.text))]
