"""What a reader says of an answer or a rule. It changes nothing until an editor accepts it from the review queue."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from recall.agent.deps import Deps
from recall.core.changes import Change
from recall.core.notes import Note, PastAnswer
from recall.core.queries import Cancellation
from recall.curation import corrections, teaching
from recall.curation.corrections import Correction
from recall.curation.feedback import Amendment, Feedback, apply_feedback


def propose_feedback(
    past: PastAnswer, feedback: Feedback, deps: Deps, cancellation: Cancellation, *, dry_run: bool
) -> Amendment:
    result = None
    if feedback.is_right or feedback.sql:
        teaching.require_one_query(past)
    if feedback.sql:
        proven = teaching.proven_query(past.standalone, feedback.sql, deps.database, cancellation)
        result = deps.database.run(proven.sql or "", cancellation)
    if feedback.is_right:
        said = "this query is right."
    elif feedback.sql:
        said = "the answer was wrong, and that this is the right query."
    elif feedback.text:
        rule = f', and would {"add to" if feedback.adds else "replace"} "{feedback.topic}"' if feedback.topic else ""
        said = f"the answer from this query is wrong{rule}: {feedback.text}"
    else:
        said = "the answer from this query is wrong."
    # The answer is copied, since it is the reader's own and may be deleted with their conversation.
    answer = asdict(replace(past, session="", depends_on=())) | {"asked_at": past.asked_at.isoformat()}
    note = _waiting(past.id, past.standalone, said, {"answer": answer, "feedback": asdict(feedback)}, deps)
    note = replace(note, sql=feedback.sql or past.sql, cites=past.cites)
    return Amendment(Change(note) if dry_run else _queue(note, deps), past.standalone, result)


def propose_correction(correction: Correction, deps: Deps) -> Change:
    said = f"the rule should be: {correction.text}"
    return _queue(_waiting(correction.topic, correction.topic, said, {"correction": asdict(correction)}, deps), deps)


def accept(proposal: Note, deps: Deps) -> Change:
    """Do as the reader said, in the editor's name."""
    details = proposal.details
    if "correction" in details:
        change = corrections.apply(Correction(**details["correction"]), deps)
    else:
        asked_at = datetime.fromisoformat(details["answer"]["asked_at"])
        past = PastAnswer(**details["answer"] | {"asked_at": asked_at, "cites": proposal.cites, "depends_on": ()})
        change = apply_feedback(past, Feedback(**details["feedback"]), deps, Cancellation()).change
    deps.store.delete([proposal.id])
    return change


def _waiting(about: str, topic: str, said: str, details: dict[str, Any], deps: Deps) -> Note:
    text = f"{deps.author} says that {said}"
    return Note(
        kind="feedback",
        topic=topic,
        text=text,
        status="needs_review",
        status_reason=text,
        authority="learned",
        author=deps.author,
        source=deps.source,
        details=details | {"about": about},
    )


def _queue(note: Note, deps: Deps) -> Change:
    """It takes the place of that person's earlier word on the thing, under a new id: an editor may have read that."""
    with deps.store.transaction():
        waiting = deps.store.notes(deps.source, kinds=["feedback"], statuses=None, key=note.key)
        same = (old for old in waiting if (old.author, old.details["about"]) == (note.author, note.details["about"]))
        deps.store.delete([old.id for old in same])
        deps.store.put(note)
    return Change(note)
