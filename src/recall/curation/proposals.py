"""What a reader says of an answer or a rule. It changes nothing until an editor accepts it from the review queue."""

from dataclasses import replace

from recall.core.changes import Change
from recall.core.notes import Note
from recall.core.payloads import FeedbackPayload
from recall.core.queries import Cancellation
from recall.core.turns import Correction, Feedback, Turn
from recall.curation import teaching
from recall.curation.corrections import apply_correction
from recall.curation.feedback import Amendment, apply_feedback
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository
from recall.prompts.sql import check_in_words


def propose_feedback(
    past: Turn, feedback: Feedback, notes: NoteRepository, database: Database, stop: Cancellation, *, dry_run: bool
) -> Amendment:
    result = None
    if feedback.is_right or feedback.sql:
        teaching.require_one_query(past)
    if feedback.sql:
        proven = teaching.proven_query(past.standalone, feedback.sql, database, stop)
        result = database.run(proven.sql or "", stop)
    if feedback.is_right:
        said = "this query is right."
    elif feedback.sql:
        said = "the answer was wrong, and that this is the right query."
    elif feedback.draft:
        said = f'the answer from this query is wrong, and "{feedback.draft.topic}" should be: {_whole(feedback.draft)}'
    elif feedback.text:
        rule = f', and would {"add to" if feedback.adds else "replace"} "{feedback.topic}"' if feedback.topic else ""
        said = f"the answer from this query is wrong{rule}: {feedback.text}"
    else:
        said = "the answer from this query is wrong."
    # The turn is copied, since it is the reader's own and may be deleted with their conversation.
    payload = FeedbackPayload(about=past.id, answer=replace(past, session="", depends_on=()), feedback=feedback)
    note = replace(_waiting(past.standalone, said, payload, notes), sql=feedback.sql or past.sql, cites=past.cites)
    return Amendment(Change(note) if dry_run else _queue(note, notes), past.standalone, result)


def propose_correction(correction: Correction, notes: NoteRepository) -> Change:
    payload = FeedbackPayload(about=correction.topic, correction=correction)
    return _queue(_waiting(correction.topic, f"the rule should be: {_whole(correction)}", payload, notes), notes)


def accept(proposal: Note, notes: NoteRepository, database: Database) -> Change:
    """Do as the reader said, in the editor's name."""
    said = proposal.payload_as(FeedbackPayload)
    if said.correction:
        change = apply_correction(said.correction, notes, database.schema())
    else:
        assert said.answer is not None
        assert said.feedback is not None
        change = apply_feedback(said.answer, said.feedback, notes, database, Cancellation()).change
    notes.store.delete([proposal.id])
    return change


def _whole(correction: Correction) -> str:
    """An editor must see the check too, since it will bind every query."""
    return f"{correction.text} {check_in_words(correction.check)}".strip()


def _waiting(topic: str, said: str, payload: FeedbackPayload, notes: NoteRepository) -> Note:
    author, source = notes.caller.name, notes.source or ""
    text = f"{author} says that {said}"
    note = Note(kind="feedback", topic=topic, text=text, authority="learned", author=author, source=source)
    return replace(note.moved_to("needs_review", text), payload=payload)


def _queue(note: Note, notes: NoteRepository) -> Change:
    """It takes the place of that person's earlier word on the thing, under a new id: an editor may have read that."""
    with notes.store.transaction():
        own = (old for old in notes.versions(note) if old.author == note.author)
        about = note.payload_as(FeedbackPayload).about
        notes.store.delete([old.id for old in own if old.payload_as(FeedbackPayload).about == about])
        notes.store.put(note)
    return Change(note)
