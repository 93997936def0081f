"""What a reader says of an answer or a rule. It changes nothing until an editor accepts it from the review queue."""

from dataclasses import replace
from typing import Literal

from recall.core.changes import Change
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.payloads import FeedbackPayload
from recall.core.queries import Cancellation
from recall.core.turns import Correction, Feedback, Turn
from recall.curation import teaching
from recall.curation.corrections import apply_correction, corrected_by
from recall.curation.feedback import Amendment, apply_feedback, correction_in
from recall.database.guarded import Database
from recall.memory.repository import NoteRepository
from recall.memory.search import current_version
from recall.prompts.sql import check_in_words

Keep = Literal["newer", "both"]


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


def accept(proposal: Note, notes: NoteRepository, database: Database, keep: Keep | None = None) -> Change:
    """Do as the reader said, in the editor's name. `keep` says whether their words replace the rule or join it."""
    said, current = proposal.payload_as(FeedbackPayload), note_at_stake(proposal, notes)
    correction = _correction_of(proposal, notes)
    if correction and current:
        correction = _against(correction, current, proposal, keep)
    if said.answer and said.feedback:
        feedback = replace(said.feedback, draft=correction)
        change = apply_feedback(said.answer, feedback, notes, database, Cancellation()).change
    else:
        assert correction is not None
        change = apply_correction(correction, notes, database.schema())
    notes.store.delete([proposal.id])
    if correction and current and not keep and current.text not in correction.text:
        change = replace(change, warnings=[*change.warnings, f'It replaced "{current.topic}": {current.text}'])
    return change


def note_at_stake(proposal: Note, notes: NoteRepository) -> Note | None:
    """The rule or the taught query that accepting it would replace."""
    if correction := _correction_of(proposal, notes):
        named = (current_version(notes.store, each) for each in notes.store.get([correction.replaces]))
        in_use = next((each for each in named if each.status == "active"), None)
        return in_use or corrected_by(replace(correction, replaces=""), notes)
    taught = (each for each in notes.versions(proposal, "query") if each.status == "active")
    return next((each for each in taught if each.sql != proposal.sql), None)


def _correction_of(proposal: Note, notes: NoteRepository) -> Correction | None:
    said = proposal.payload_as(FeedbackPayload)
    if said.answer and said.feedback and said.feedback.text:
        return said.feedback.draft or correction_in(said.answer, said.feedback, notes)
    return said.correction


def _against(correction: Correction, current: Note, proposal: Note, keep: Keep | None) -> Correction:
    """Raises `bad_change` if it would overwrite words that the reader cannot have seen."""
    said = proposal.payload_as(FeedbackPayload)
    is_unseen = current.created_at > (said.answer.asked_at if said.answer else proposal.created_at)
    if is_unseen and not keep and current.text not in correction.text:
        message = f'"{current.topic}" has changed since, and now says: {current.text}'
        raise RecallError("bad_change", message, "Confirm it with keep newer to replace that, or both to add to it.")
    if keep == "both" and current.text not in correction.text:
        words = (said.feedback.text if said.feedback else None) or correction.text
        correction = replace(correction, text=f"{current.text}\n{words}", check=correction.check or current.check)
    return replace(correction, topic=current.topic, replaces=current.id)


def _whole(correction: Correction) -> str:
    """An editor must see the check too, since it will bind every query."""
    return f"{correction.text} {check_in_words(correction.check)}".strip()


def _waiting(topic: str, said: str, payload: FeedbackPayload, notes: NoteRepository) -> Note:
    author, source = notes.caller.name, notes.source or ""
    text = f"{author} says that {said}"
    note = Note(kind="feedback", topic=topic, text=text, authority="learned", author=author, source=source)
    return replace(note.moved_to("needs_review", text), payload=payload)


def _queue(note: Note, notes: NoteRepository) -> Change:
    """It takes the place of that person's earlier verdict on the thing, under a new id: an editor may have read that.

    An earlier correction in other words stays, since both may be true.
    """

    def is_replaced(old: Note) -> bool:
        said = old.payload_as(FeedbackPayload)
        has_words = said.correction or (said.feedback and said.feedback.text)
        is_same_thing = (old.author, said.about) == (note.author, note.payload_as(FeedbackPayload).about)
        return is_same_thing and (old.text == note.text or not has_words)

    with notes.store.transaction():
        notes.store.delete([old.id for old in notes.versions(note) if is_replaced(old)])
        notes.store.put(note)
    return Change(note)
