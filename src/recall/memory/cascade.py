"""Carries a change through: what was built on the old note is not served until a person has confirmed it."""

from collections.abc import Collection

from recall.core.changes import Affected
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, BY_CODE, BY_SCHEMA, DERIVED_KINDS, OPEN, PROJECT_KINDS, Note, sql_key
from recall.core.payloads import QueryPayload
from recall.core.turns import Turn
from recall.memory.checks import breach
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.memory.subjects import is_named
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
    # Nothing is built on one person's preference, and it must not put their team's queries out of use.
    for each in [] if cause.owner else notes.audience(cause):
        if each.caller.tenant != notes.caller.tenant and not each.store.get([cause.id]):
            continue  # That tenant has a rule of its own on the topic.
        restating = _restating(each, old) if old and old.kind in PROJECT_KINDS else []
        for note in each.changeable([*each.store.notes(source, kinds=DERIVED_KINDS, statuses=OPEN), *restating]):
            if note.id in spared or (note.shared and not cause.shared):
                continue
            if not (link := "repeats" if note in restating else _link(note, old, old_ids, new)):
                continue
            reason = f'It {link} "{cause.topic}", which {what_happened}.'
            # One that is already waiting gets a second cause, so that undoing either alone cannot release it.
            is_waiting = note.status == "needs_review" and note.held_by not in (BY_SCHEMA, BY_CODE)
            held = note.moved_to("needs_review", reason, by=" ".join([*[note.held_by] * is_waiting, mark or cause.id]))
            each.store.put(held)
            if each.caller.tenant == notes.caller.tenant:
                affected.append(Affected.of_note(held, reason))

    used = old_ids | {item.id for item in affected}
    past = (answer for answer in notes.store.turns(source) if used.intersection([*answer.cites, answer.served_from]))
    reason = f'It was answered before "{cause.topic}" {what_happened}.'
    return affected + [Affected.of_answer(answer, reason) for answer in past]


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


def _link(note: Note, old: Note | None, old_ids: set[str], new: Note | None) -> str:
    if old_ids.intersection(note.cites):
        return "cites"
    query = note.payload_as(QueryPayload)
    is_data_rule = old is not None and old.kind in ADVICE_KINDS and old.kind not in PROJECT_KINDS
    # A query names a rule in its question, or in what it calls its results.
    if old and is_data_rule and is_named(old, " ".join([note.gist, *query.aliases])):
        return "names"
    if not (new and new.check and note.sql):
        return ""
    try:
        is_broken = bool(breach(new.check, note.sql, dialect_named(query.dialect)))
    except RecallError:
        is_broken = True
    return "breaks the check of" if is_broken else ""


def overruled(notes: NoteRepository, candidates: Collection[Note]) -> set[str]:
    """Ids of the shared queries that this tenant's own word is against. A tenant cannot send those to review."""
    if not (shared := [note for note in candidates if note.shared and note.sql]):
        return set()
    rules = [rule for rule in notes.select(("rule", "metric")) if not rule.shared]
    rejected = {cited for verdict in notes.select(["example"], ["forgotten"]) for cited in verdict.cites}
    against = (query for query in shared if any(_link(query, rule, set(), rule) for rule in rules))
    hidden = (query for query in shared if len(notes.store.get(query.cites)) < len(set(query.cites)))
    return {query.id for query in (*against, *hidden)} | rejected.intersection(query.id for query in shared)


def is_retired(notes: NoteRepository, past: Turn) -> bool:
    return is_outdated(notes, past) or any(notes.rejections(part.question, part.sql) for part in past.parts)


def is_outdated(notes: NoteRepository, past: Turn) -> bool:
    """Whether an answer rests on something that has been corrected, forgotten or held back since."""
    rested_on = notes.store.get({*past.cites, past.served_from})
    if any(note.status != "active" for note in rested_on if note.kind != "table"):
        return True
    newer = (note for note in notes.select(("rule", "metric")) if note.created_at > past.asked_at)
    return any(is_named(note, past.standalone) for note in newer)


def was_set_aside(notes: NoteRepository, note: Note) -> bool:
    """Whether this very query was retired or held back, so that reading its file again must not bring it back."""
    same = [other for other in notes.versions(note) if sql_key(other.sql or "") == sql_key(note.sql or "")]
    return bool(same) and all(other.status != "active" for other in same)
