"""Whether a stored query or a past answer still stands."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import replace
from operator import attrgetter

from recall.core.notes import (
    Kind,
    Note,
    sql_key,
)
from recall.core.parts import Part
from recall.core.turns import Turn
from recall.memory.links import breaks, link_to, same_words
from recall.memory.repository import NoteRepository
from recall.memory.restating import has_moved, is_stale
from recall.memory.search import current_version
from recall.memory.subjects import is_named
from recall.semantic.catalog import Catalog
from recall.semantic.compiled import Compiled

_DEFINING: tuple[Kind, ...] = ("rule", "metric")
_age = attrgetter("created_at")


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
    against = (q for q in shared if any(link_to(q, rule if rule in prose else None, set(), rule) for rule in rules))
    hidden = (query for query in shared if len(notes.store.get(query.cites)) < len(set(query.cites)))
    return {query.id for query in (*against, *hidden)} | rejected.intersection(query.id for query in shared)


def is_retired(notes: NoteRepository, past: Turn) -> bool:
    return is_outdated(notes, past) or any(notes.rejections(part.question, part.sql) for part in past.parts)


def is_outdated_in(notes: NoteRepository, past: Turn, part: Part) -> bool:
    """For a part that ran on another database than the turn's first. `notes` are that database's."""
    dialect = notes.schema.dialect if notes.schema else ""
    return is_outdated(notes, replace(past, sql=part.sql, dialect=dialect, basis=()))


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
            if (latest := current_version(notes.store, note)).status != "active" or not same_words(note, latest):
                return True
            settled.add(note.key)
    by_age = notes.store.derived(("by age", notes.source), _DEFINING, lambda: sorted(notes.select(_DEFINING), key=_age))
    newer = by_age[bisect_right(by_age, past.asked_at, key=_age) :]
    for note in newer:
        known = [old for old in notes.lineage([note], forwards=False) if old.created_at <= past.asked_at]
        settled |= {note.key} if known and same_words(known[-1], note) else set()
    if any(is_named(note, past.standalone) for note in newer if note.key not in settled):
        return True
    return bool(past.dialect) and any(breaks(note, past.sql, past.dialect) for note in newer)


def was_set_aside(notes: NoteRepository, note: Note) -> bool:
    """Whether this very query was retired or held back, so that reading its file again must not bring it back."""
    same = [other for other in notes.versions(note) if sql_key(other.sql or "") == sql_key(note.sql or "")]
    return bool(same) and all(other.status != "active" for other in same)
