"""Carries a change through: what was built on the old note is not served until a person has confirmed it."""

from collections.abc import Collection
from dataclasses import replace

from recall.core.changes import Affected
from recall.core.errors import RecallError
from recall.core.notes import (
    ADVICE_KINDS,
    BY_CODE,
    BY_SCHEMA,
    DERIVED_KINDS,
    OPEN,
    PROJECT_KINDS,
    Note,
    sql_key,
    topic_key,
)
from recall.core.payloads import QueryPayload
from recall.core.turns import Turn
from recall.memory.checks import breach
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.memory.restating import has_moved, is_stale
from recall.memory.search import current_version
from recall.memory.subjects import is_named
from recall.semantic.catalog import CATALOG_KINDS, Catalog, catalog_of
from recall.semantic.compiled import Compiled
from recall.semantic.prose import sharing_a_part
from recall.semantic.text import without_synonyms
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
    is_compiled = old is not None and _compiles(notes, old)
    if (
        old
        and new
        and old.id != new.id
        and (old.definition == new.definition if is_compiled else _same_words(old, new))
    ):
        old, old_ids = None, set()
    relatives = set() if is_compiled or old is None else _sharing_its_sql(notes, old, old_ids)
    # Nothing is built on one person's preference, and it must not put their team's queries out of use.
    for each in [] if cause.owner else notes.audience(cause):
        is_own = each.caller.tenant == notes.caller.tenant
        if not is_own and not each.store.get([cause.id]):
            continue  # That tenant has a rule of its own on the topic.
        restating = _restating(each, old) if old and old.kind in PROJECT_KINDS else []
        for note in each.changeable([*each.store.notes(source, kinds=DERIVED_KINDS, statuses=OPEN), *restating]):
            if note.id in spared or (note.shared and not cause.shared):
                continue
            # Whether a verified query follows a compiled metric is told from their SQL, by `restating`.
            link = (
                _link(note, None, set(), new)
                if is_compiled and note.kind == "query"
                else _link(note, old, old_ids, new)
            )
            link = "repeats" if note in restating else link or "computes" * (note.id in relatives)
            if not link:
                continue
            reason = f'It {link} "{cause.topic}", which {what_happened}.'
            if note.kind == "example":  # The model can write it again, so nobody need look at it.
                each.store.delete([note.id])
                affected += [replace(Affected.of_note(note, reason), status="dropped")] * is_own
                continue
            # One that is already waiting gets a second cause, so that undoing either alone cannot release it.
            is_waiting = note.status == "needs_review" and note.held_by not in (BY_SCHEMA, BY_CODE)
            held = note.moved_to("needs_review", reason, by=" ".join([*[note.held_by] * is_waiting, mark or cause.id]))
            each.store.put(held)
            affected += [Affected.of_note(held, reason)] * is_own

    used = {item.id for item in affected} | (set() if is_compiled else old_ids)
    past = (answer for answer in notes.store.turns(source) if used.intersection([*answer.cites, answer.served_from]))
    reason = f'It was answered before "{cause.topic}" {what_happened}.'
    return affected + [Affected.of_answer(answer, reason) for answer in past]


def _same_words(old: Note, new: Note) -> bool:
    """Whether a metric only got other synonyms."""
    return old.kind == "metric" and (old.key, without_synonyms(old.text)) == (new.key, without_synonyms(new.text))


def _compiles(notes: NoteRepository, metric: Note) -> bool:
    if not (metric.definition and notes.schema):
        return False
    others = [note for note in notes.select(CATALOG_KINDS) if note.key != metric.key]
    return not catalog_of([*others, metric], notes.schema).problem(metric)


def _sharing_its_sql(notes: NoteRepository, old: Note, old_ids: set[str]) -> set[str]:
    """Ids of the queries that compute, under another name, what those that are built on a prose rule do."""
    if old.kind not in ("rule", "metric") or notes.schema is None:
        return set()
    queries = [note for note in notes.select(("query", "example"), OPEN) if note.sql]
    built = [note for note in queries if _link(note, old, old_ids, None)]
    return {note.id for note in sharing_a_part(old, built, queries, notes.schema)}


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
    if old and old.kind == "metric" and any(topic_key(each.metric) == old.key for each in query.basis):
        return "computes"
    is_data_rule = old is not None and old.kind in ADVICE_KINDS and old.kind not in PROJECT_KINDS
    # A query names a rule in its question, or in what it calls its results.
    if old and is_data_rule and is_named(old, " ".join([note.gist, *query.aliases])):
        return "names"
    return "breaks the check of" if new and note.sql and _breaks(new, note.sql, query.dialect) else ""


def _breaks(rule: Note, sql: str, dialect: str) -> bool:
    try:
        return bool(rule.check and breach(rule.check, sql, dialect_named(dialect)))
    except RecallError:
        return True


def overruled(notes: NoteRepository, candidates: Collection[Note]) -> set[str]:
    """Ids of the queries that must not be used, though they are not in review."""
    queries = [note for note in candidates if note.sql]
    catalog = notes.catalog() if queries else None
    stale = {note.id for note in queries if catalog and is_stale(note, catalog)}
    return stale | _overruled_by_tenant(notes, [note for note in queries if note.shared], catalog)


def _overruled_by_tenant(notes: NoteRepository, shared: Collection[Note], catalog: Catalog | None) -> set[str]:
    """A tenant cannot send a shared query to review."""
    if not shared:
        return set()
    rules = [rule for rule in notes.select(("rule", "metric")) if not rule.shared]
    prose = [rule for rule in rules if not (catalog and rule.definition and not catalog.problem(rule))]
    rejected = {cited for verdict in notes.select(["example"], ["forgotten"]) for cited in verdict.cites}
    against = (q for q in shared if any(_link(q, rule if rule in prose else None, set(), rule) for rule in rules))
    hidden = (query for query in shared if len(notes.store.get(query.cites)) < len(set(query.cites)))
    return {query.id for query in (*against, *hidden)} | rejected.intersection(query.id for query in shared)


def is_retired(notes: NoteRepository, past: Turn) -> bool:
    return is_outdated(notes, past) or any(notes.rejections(part.question, part.sql) for part in past.parts)


def is_outdated(notes: NoteRepository, past: Turn) -> bool:
    """Whether an answer rests on something that has been corrected, forgotten or held back since."""
    catalog = notes.catalog() if past.basis else None
    if catalog and has_moved(past, catalog):
        return True
    # The metrics that it computed have just been compared, and with them those that they are built on.
    totals = (catalog.total(note) for old in past.basis if catalog and (note := catalog.find(old.metric)))
    settled = {note.key for total in totals if isinstance(total, Compiled) for note in total.notes}
    for note in notes.store.get({*past.cites, past.served_from}):
        if note.status != "active" and note.kind != "table" and not (note.kind == "metric" and note.key in settled):
            if (latest := current_version(notes.store, note)).status != "active" or not _same_words(note, latest):
                return True
            settled.add(note.key)
    newer = [note for note in notes.select(("rule", "metric")) if note.created_at > past.asked_at]
    if any(is_named(note, past.standalone) for note in newer if note.key not in settled):
        return True
    return bool(past.dialect) and any(_breaks(note, past.sql, past.dialect) for note in newer)


def was_set_aside(notes: NoteRepository, note: Note) -> bool:
    """Whether this very query was retired or held back, so that reading its file again must not bring it back."""
    same = [other for other in notes.versions(note) if sql_key(other.sql or "") == sql_key(note.sql or "")]
    return bool(same) and all(other.status != "active" for other in same)
