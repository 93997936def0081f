"""A person's verdict on an answer, with what should take its place."""

from dataclasses import dataclass, replace

from recall.core.changes import Affected, Change
from recall.core.notes import Note, sql_key
from recall.core.queries import Cancellation, Result
from recall.core.turns import Correction, Feedback, Turn
from recall.curation import teaching
from recall.curation.corrections import apply_correction, corrected_by
from recall.curation.numbers import with_numbers
from recall.curation.statements import keeping_the_rest, read_correction
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository
from recall.memory.restating import merged


@dataclass(frozen=True)
class Amendment:
    change: Change
    question: str
    """What to ask to see the corrected answer."""
    result: Result | None = None
    """The rows of the SQL that was given."""


def apply_feedback(
    past: Turn, said: Feedback, notes: NoteRepository, database: Database, stop: Cancellation, *, dry_run: bool = False
) -> Amendment:
    again = past.standalone if past.follow_up else past.question
    if said.is_right:
        return Amendment(Change(teaching.approve(notes, past, database)), past.standalone)
    if said.sql:
        teaching.require_one_query(past)
        note = teaching.proven_query(past.standalone, said.sql, database, stop)
        with notes.transaction(dry_run=dry_run):
            change = _amend_in_sql(past, note, notes)
        return Amendment(change, again, database.run(note.sql or "", stop))
    if said.text:
        with notes.transaction(dry_run=dry_run):
            change = _amend_in_words(past, said.draft or correction_in(past, said, notes), notes, database)
        return Amendment(
            replace(change, affected=with_numbers(change.affected, database, stop)) if dry_run else change, again
        )
    return Amendment(Change(None) if dry_run else teaching.reject(notes, past, ""), past.standalone)


def correction_in(past: Turn, feedback: Feedback, notes: NoteRepository) -> Correction:
    """Without a topic, it is the sentence's subject. A remark that has none is kept beside the question."""
    text, topic = feedback.text or "", feedback.topic
    said = read_correction(text) or read_correction(f"No, {text}")
    subject = topic or (said.topic if said else f"Answer to: {past.standalone.rstrip('?. ')}"[:200])
    read = Correction(said.kind if said and not topic else "rule", subject, said.text if said else text.strip())
    return keeping_the_rest(read, corrected_by(read, notes), adds=feedback.adds)


def _amend_in_words(past: Turn, said: Correction, notes: NoteRepository, database: Database) -> Change:
    change = apply_correction(said, notes, database.schema())
    # The query itself may not name the rule, and must not be served again all the same.
    rejected = teaching.reject(notes, past, "", by=change.note.id if change.note else "")
    retired, twins = rejected.note, [item for item in rejected.affected if item.kind == "query"]
    own = [Affected.of_note(retired, "Its answer was marked wrong.")] if retired and retired.kind == "query" else []
    return replace(change, affected=[*own, *merged(change.affected, twins)])


def _amend_in_sql(past: Turn, note: Note, notes: NoteRepository) -> Change:
    served = [each for each in notes.store.get([past.served_from]) if each.status == "active"]
    if notes.changeable(served) != served:  # A shared query stays, and this tenant passes it over.
        teaching.reject(notes, past, "")
        served = []
    kept = teaching.keep_verified(notes, note)
    # A taught question that answered this one with other values is as wrong for those.
    others = [each for each in served if each.kind == "query" and each.key != kept.key]
    held = [each.moved_to("needs_review", "An answer from it was corrected.", by=kept.id) for each in others]
    for each in held:
        notes.store.put(each)
    notes.store.delete([each.id for each in served if each.kind == "example"])
    affected = [Affected.of_note(each, each.status_reason) for each in held]
    if sql_key(kept.sql or "") != sql_key(past.sql) and not notes.rejections(past.standalone, past.sql):
        teaching.record_as_wrong(notes, past, "A person corrected its answer.", by=kept.id)
        affected += [item for each in served for item in teaching.hold_twins(notes, each, kept.id)]
    return Change(kept, affected=affected, replaced=next(iter(notes.store.get([kept.supersedes or ""])), None))
