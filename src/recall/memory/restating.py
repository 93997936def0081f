"""Keeps stored queries in line with the metrics' definitions, and lists the numbers that a change of those moves."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TypeVar

from recall.core.changes import Affected, Change
from recall.core.errors import RecallError
from recall.core.metrics import Meaning
from recall.core.notes import BY_CODE, BY_DEFINITION, BY_FILE, BY_RIVAL, BY_SCHEMA, OPEN, Note
from recall.core.payloads import QueryPayload
from recall.core.turns import Turn
from recall.memory.repository import NoteRepository
from recall.semantic.bearing import fingerprint_for
from recall.semantic.catalog import Catalog
from recall.semantic.formulas import BrokenReferenceError
from recall.semantic.staleness import Standing, brought_up_to_date, standing

T = TypeVar("T")
_MANY = 100


def restated(notes: NoteRepository, make_change: Callable[[], Change]) -> Change:
    """Make a change, and carry it along the lineage of the metrics, in one transaction."""
    change, affected = with_restatement(notes, make_change)
    note = (
        next(iter(notes.store.get([change.note.id])), change.note) if change.note and change.note.sql else change.note
    )
    warnings = [*change.warnings, *_remarks(change, notes.catalog())]
    return replace(change, note=note, affected=merged(affected, change.affected), warnings=warnings)


def with_restatement(notes: NoteRepository, act: Callable[[], T]) -> tuple[T, list[Affected]]:
    with notes.store.transaction():
        reconcile(notes)
        before, outcome, after = notes.catalog(), act(), notes.catalog()
        affected = reconcile(notes)
        if before and after and before.fingerprint != after.fingerprint:
            affected = [*_moved_metrics(before, after), *affected, *_moved_answers(notes, before, after)]
        return outcome, affected


def merged(first: Iterable[Affected], second: Iterable[Affected]) -> list[Affected]:
    """Each thing once, as `first` has it."""
    found = {item.id: item for item in first}
    return [*found.values(), *(item for item in second if item.id not in found)]


def is_checked(note: Note, catalog: Catalog) -> bool:
    """Whether what the query has stored of its metrics is true of today's definitions."""
    return note.payload_as(QueryPayload).checked == fingerprint_for(note, catalog)


def is_stale(note: Note, catalog: Catalog) -> bool:
    """For a query in use that `reconcile` has not seen, or may not change."""
    basis = note.payload_as(QueryPayload).basis
    return not is_checked(note, catalog) and bool(standing(note.text, note.sql or "", basis, catalog).stale)


def vouched_for(note: Note, catalog: Catalog | None) -> Note:
    """A person says that the query is right as things stand. It is next in doubt when a definition changes."""
    if catalog is None or not (note.sql and isinstance(note.payload, QueryPayload)):
        return note
    return _settled(note, standing(note.text, note.sql, (), catalog), catalog)


def _settled(note: Note, now: Standing, catalog: Catalog) -> Note:
    query = replace(note.payload_as(QueryPayload), basis=now.basis, disagreements=now.faults, proposed="")
    return replace(note, payload=replace(query, checked=fingerprint_for(replace(note, payload=query), catalog)))


def reconcile(notes: NoteRepository) -> list[Affected]:
    """Hold each query that disagrees with the definitions, and let go of each that agrees again. Safe to repeat."""
    if (catalog := notes.catalog()) is None:
        return []

    def unchecked() -> Iterator[Note]:
        for note in notes.changeable(notes.select(("query", "example"), OPEN)):
            is_apart = note.source != notes.source or note.held_by in (BY_SCHEMA, BY_CODE, BY_FILE, BY_RIVAL)
            is_readable = note.sql and not is_apart and all(map(catalog.schema.table, note.tables))
            if is_readable and not is_checked(note, catalog):
                yield note

    @cache
    def compared(question: str, sql: str, basis: tuple[Meaning, ...]) -> tuple[Standing, str]:
        now = standing(question, sql, basis, catalog)
        return now, brought_up_to_date(question, sql, basis, catalog) if now.stale else ""

    def of(note: Note) -> tuple[Standing, str]:
        return compared(note.text, note.sql or "", note.payload_as(QueryPayload).basis)

    # Comparing first keeps that work from holding the write lock.
    if not (waiting := list(unchecked())):
        return []
    for done, note in enumerate(waiting, 1):
        of(note)
        if len(waiting) >= _MANY:
            notes.progress(f"Comparing {len(waiting):,} queries with the metrics", done, len(waiting))
    with notes.store.transaction():
        if (latest := notes.catalog()) and latest.fingerprint != catalog.fingerprint:
            return reconcile(notes)
        return [item for note in list(unchecked()) if (item := _follow(notes, note, *of(note), catalog))]


def _follow(notes: NoteRepository, note: Note, now: Standing, new_sql: str, catalog: Catalog) -> Affected | None:
    query = note.payload_as(QueryPayload)
    others = [holder for holder in note.held_by.split() if holder != BY_DEFINITION]
    if not now.stale:
        settled = _settled(note, now, catalog)
        is_free = note.held_by == BY_DEFINITION and all(other.status != "active" for other in notes.versions(note))
        notes.store.put(
            settled := settled.moved_to("active") if is_free else replace(settled, held_by=" ".join(others))
        )
        return Affected.of_note(settled, "It is back in use.") if is_free else None
    reason = " ".join(now.stale)
    if note.kind == "example":
        notes.store.delete([note.id])
        return replace(Affected.of_note(note, reason), status="dropped", new_sql=new_sql)
    held = note.moved_to("needs_review", reason, by=" ".join([*others, BY_DEFINITION]))
    notes.store.put(replace(held, payload=replace(query, checked=fingerprint_for(note, catalog), proposed=new_sql)))
    is_news = (note.status_reason, query.proposed) != (reason, new_sql)
    return replace(Affected.of_note(held, reason), new_sql=new_sql) if is_news else None


def _moved_metrics(before: Catalog, after: Catalog) -> Iterator[Affected]:
    for was in before.metrics:
        note = after.find(was.topic)
        if note is None or before.recipe(was.topic) == after.recipe(was.topic):
            continue
        old, new = before.meaning(was.topic), after.meaning(was.topic)
        if old and old != new:
            reason = "Its definition changed." if note.id != was.id else "What it is built on changed."
            reason = reason if new else f"It is now only prose. {after.problem(note)}"
            status = "restated" if new else "prose"
            yield Affected(
                note.id, note.kind, note.topic, note.text, old.sql, status, reason, new_sql=new.sql if new else ""
            )


def has_moved(past: Turn, catalog: Catalog) -> bool:
    """Whether a definition that the answer computed has changed, so that its query no longer follows it."""
    if all(catalog.meaning(old.metric) == old for old in past.basis):
        return False
    is_one_query = past.origin != "metric" and len(past.parts) <= 1
    return not is_one_query or bool(standing(past.standalone, past.sql, past.basis, catalog).stale)


def _moved_answers(notes: NoteRepository, before: Catalog, after: Catalog) -> Iterator[Affected]:
    for past in notes.store.turns(notes.source):
        if past.sql and has_moved(past, after) and not has_moved(past, before):
            name = next(old.metric for old in past.basis if after.meaning(old.metric) != old)
            new_sql = ""
            with suppress(RecallError):
                asked = past.metric_query
                new_sql = (
                    after.compile(asked).sql
                    if asked
                    else brought_up_to_date(past.standalone, past.sql, past.basis, after)
                )
            yield replace(Affected.of_answer(past, f'It was answered before "{name}" changed.'), new_sql=new_sql)


def _remarks(change: Change, catalog: Catalog | None) -> Iterator[str]:
    note, old = change.note, change.replaced
    if catalog is None or note is None or note.kind != "metric" or note.status != "active":
        return
    if note.definition and (problem := catalog.problem(note)):
        yield f'"{note.topic}" is only prose. {problem}'
    elif note.definition and (fault := catalog.timing_problem(note)):
        yield f'"{note.topic}" cannot be put in periods. {fault}'
    elif old and old.definition and not note.definition:
        yield (
            f'"{note.topic}" is now only prose, since its formula may no longer fit its words. To have it run again, '
            "correct it with its parts: `Formula: ... Table: ... Filters: ...`."
        )
    elif old and old.definition and old.definition == note.definition and old.synonyms == note.synonyms:
        yield f'Only the words of "{note.topic}" changed. Its formula and filters, and so its numbers, are the same.'


def require_no_broken_reference(note: Note | None, catalog: Catalog | None) -> None:
    """Raises `unknown_metric` for a cycle, or for a name that is meant as a metric's and is none."""
    error = catalog.total(note) if catalog and note and note.definition else None
    if isinstance(error, BrokenReferenceError) and error.is_certain:
        raise RecallError(error.code, error.message, error.hint)
