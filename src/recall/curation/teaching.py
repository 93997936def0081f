"""Verified queries: a person vouches for one, and Recall runs it before keeping it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from recall.core.changes import Affected, Change
from recall.core.errors import RecallError, TooManyBytesError
from recall.core.intent import clean_question
from recall.core.notes import BY_SCHEMA, OPEN, RULE_KINDS, Note, sql_key, topic_key
from recall.core.payloads import QueryPayload
from recall.core.queries import Cancellation
from recall.core.scanning import counting_scans
from recall.core.turns import Turn
from recall.database.guarded import Database
from recall.memory import lifecycle
from recall.memory.checks import violations
from recall.memory.dependencies import tie_to_schema
from recall.memory.repository import NoteRepository
from recall.memory.restating import vouched_for
from recall.memory.retirement import is_outdated, overruled
from recall.memory.subjects import is_named
from recall.semantic.catalog import Catalog
from recall.semantic.staleness import standing


@dataclass(frozen=True)
class Checked:
    """How a verified query fared when it was run again."""

    note: Note
    problem: str
    warnings: list[str]


def proven_query(
    question: str, sql: str, database: Database, cancellation: Cancellation, *, in_bulk: bool = False
) -> Note:
    """Raises whatever the query raises."""
    question, sql = clean_question(question), sql.strip().rstrip("; \t\r\n")
    if database.hides_part_of(f"{question} {sql}"):
        raise RecallError("refused", "The question or its query holds personal data.", "Teach it with a name or an id.")
    _try_cheaply(sql, database) if in_bulk else database.run(sql, cancellation)
    return tie_to_schema(Note(kind="query", topic=question, text=question, sql=sql), database.schema())


def _try_cheaply(sql: str, database: Database) -> None:
    with suppress(TooManyBytesError):  # The warehouse has accepted it, which is proof enough at that price.
        database.run(sql, Cancellation(), unasked=True)


def keep_verified(notes: NoteRepository, note: Note) -> Note:
    """Teaching a question again replaces its query."""
    notes.caller.require("editor", "teach a query")
    with notes.store.transaction():
        rules = notes.select(RULE_KINDS)
        named = (rule.id for rule in rules if is_named(rule, note.text) and not rule.owner)
        note = replace(
            note, source=note.source or notes.source or "", author=notes.caller.name, cites=(*note.cites, *named)
        )
        note = vouched_for(note, notes.catalog())
        # That another query was marked wrong for this question stays on record.
        examples = notes.versions(note, "example")
        notes.store.delete([each.id for each in examples if each.status != "forgotten" or each.sql == note.sql])
        current = sorted((old for old in notes.versions(note) if old.status in OPEN), key=lambda old: old.status)
        if not current:
            return lifecycle.add(notes, note)
        if current[0].status == "active" and current[0].sql == note.sql and not overruled(notes, current[:1]):
            return current[0]
        return lifecycle.supersede(notes, current[0], note).note or note


def accept_rewrite(notes: NoteRepository, held: Note, database: Database) -> Change:
    if not held.proposed_sql:
        hint = "Teach it a new query, or confirm it as it is."
        raise RecallError("bad_change", f'No rewritten query is proposed for "{held.topic}".', hint)
    note = keep_verified(notes, proven_query(held.text, held.proposed_sql, database, Cancellation()))
    return Change(note, replaced=next(iter(notes.store.get([held.id])), None))


def last_answer(notes: NoteRepository, session: str | None) -> Turn:
    """Raises `no_answer`."""
    last = next(iter(notes.store.turns(notes.source, session=session, limit=1)), None)
    if last is None or not last.sql:
        message = f'The last question, "{last.question}", got no query.' if last else "No question has been asked yet."
        raise RecallError("no_answer", message, 'Ask one first, or use `recall teach "QUESTION" "SQL"`.')
    return last


def require_one_query(past: Turn) -> None:
    if len(past.parts) > 1:
        message = f'"{past.question}" was answered with several queries.'
        raise RecallError("no_answer", message, "Ask each part by itself, and teach that.")


def approve(notes: NoteRepository, last: Turn, database: Database | None) -> Note:
    """A follow-up is kept under its full question."""
    require_one_query(last)
    if is_outdated(notes, last):
        message = f'The answer to "{last.question}" was given before a note that it rests on was changed.'
        raise RecallError("no_answer", message, "Ask it again, and approve the new answer.")
    taught = notes.store.notes(last.source, kinds=["query"], key=topic_key(last.standalone))
    if any(each.created_at > last.asked_at and sql_key(each.sql or "") != sql_key(last.sql) for each in taught):
        message = f'"{last.question}" has been taught another query since this answer was given.'
        raise RecallError("no_answer", message, "To go back to this one, undo that in the memory.")
    if database:
        note = proven_query(last.standalone, last.sql, database, Cancellation())
    else:  # The run that has just answered the question is the proof.
        note = Note(kind="query", topic=last.standalone, text=last.standalone, sql=last.sql)
        note = replace(note, depends_on=last.depends_on, payload=QueryPayload(dialect=last.dialect))
    cited = (each for each in notes.store.get(last.cites) if not each.owner)
    rules = tuple(each.id for each in cited if each.kind in RULE_KINDS)
    return keep_verified(notes, replace(note, source=last.source, cites=rules))


def reject(notes: NoteRepository, last: Turn, reason: str, *, by: str = "") -> Change:
    """Retire whatever would give this answer again, and record that it was wrong. Undoing the note `by` lifts that."""
    notes.caller.require("editor", "retire a query")
    reason = f"A person marked its answer wrong{f': {reason}' if reason else '.'}"
    with notes.store.transaction():
        verdict = record_as_wrong(notes, last, reason, by=by)
        origins = [*notes.store.get([last.served_from]), *notes.versions(verdict, "query")]
        for origin in notes.changeable(origins):
            if origin.status == "active" and (origin.id == last.served_from or origin.sql == last.sql):
                change = lifecycle.forget(notes, origin, reason, by=by)
                return replace(change, affected=[*change.affected, *hold_twins(notes, origin, by or origin.id)])
    return Change(verdict)


def record_as_wrong(notes: NoteRepository, last: Turn, reason: str, *, by: str) -> Note:
    """Returns the record for its first query. Call it inside a transaction."""
    unchangeable = tuple(note.id for note in notes.store.get([last.served_from]) if not notes.caller.may_change(note))
    for part in reversed(last.parts):
        verdict = Note(kind="example", topic=part.question, text=part.question, sql=part.sql, authority="learned")
        verdict = replace(verdict, source=last.source, cites=unchangeable)
        notes.store.delete([cached.id for cached in notes.versions(verdict) if cached.sql == verdict.sql])
        notes.store.put(verdict := verdict.moved_to("forgotten", reason, by=by))
    return verdict


def hold_twins(notes: NoteRepository, wrong: Note, by: str) -> list[Affected]:
    """Send to review the other questions that were taught the very query whose answer was wrong."""
    taught = notes.changeable(notes.select(["query"])) if wrong.kind == "query" else []
    reason = f'It has the same query as "{wrong.topic}", whose answer was marked wrong.'
    same = (each for each in taught if each.key != wrong.key and sql_key(each.sql or "") == sql_key(wrong.sql or ""))
    held = [each.moved_to("needs_review", reason, by=by) for each in same]
    for each in held:
        notes.store.put(each)
    return [Affected.of_note(each, reason) for each in held]


def recheck(
    notes: Sequence[Note], rules: Sequence[Note], database: Database, catalog: Catalog | None = None
) -> list[Checked]:
    def run(note: Note) -> Checked:
        try:
            _try_cheaply(note.sql or "", database)
        except RecallError as error:
            if error.code == "connection_failed":
                raise
            return Checked(note, error.message, [])
        if note.held_by == BY_SCHEMA:
            return Checked(note, note.status_reason, [])
        warnings = violations(rules, note.sql or "", database.schema().sql_dialect)
        faults = standing(note.text, note.sql or "", (), catalog).faults if catalog else ()
        warnings += [fault for fault in faults if fault not in note.status_reason]
        return Checked(note, "", [*warnings, *filter(None, [note.status_reason])])

    with counting_scans():
        return [run(note) for note in notes]
