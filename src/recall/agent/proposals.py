"""What a reader says of an answer or a rule. It changes nothing until an editor accepts it from the review queue."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from recall.agent import corrections, teaching
from recall.agent.corrections import Correction
from recall.agent.feedback import Amendment, Feedback, apply_feedback
from recall.agent.toolkit import Toolkit
from recall.core.changes import Change
from recall.core.notes import Note, PastAnswer
from recall.core.queries import Cancellation
from recall.memory.notebook import text_digest


def propose_feedback(
    past: PastAnswer, feedback: Feedback, tools: Toolkit, cancellation: Cancellation, *, dry_run: bool
) -> Amendment:
    result = None
    if feedback.is_right or feedback.sql:
        teaching.require_one_query(past)
    if feedback.sql:
        proven = teaching.proven_query(past.standalone, feedback.sql, tools.database, cancellation)
        result = tools.database.run(proven.sql or "", cancellation)
    if feedback.is_right:
        said = "this query is right."
    elif feedback.sql:
        said = "the answer was wrong, and that this is the right query."
    else:
        said = f"the answer from this query is wrong{f': {feedback.text}' if feedback.text else '.'}"
    # The answer is copied, since it is the reader's own and may be deleted with their conversation.
    answer = asdict(replace(past, session="", depends_on=())) | {"asked_at": past.asked_at.isoformat()}
    note = _waiting(past.id, past.standalone, said, {"answer": answer, "feedback": asdict(feedback)}, tools)
    note = replace(note, sql=feedback.sql or past.sql, cites=past.cites)
    return Amendment(Change(note) if dry_run else _queue(note, tools), past.standalone, result)


def propose_correction(correction: Correction, tools: Toolkit) -> Change:
    said = f"the rule should be: {correction.text}"
    return _queue(_waiting(correction.topic, correction.topic, said, {"correction": asdict(correction)}, tools), tools)


def accept(proposal: Note, tools: Toolkit) -> Change:
    """Do as the reader said, in the editor's name."""
    details = proposal.details
    if "correction" in details:
        change = corrections.apply(Correction(**details["correction"]), tools)
    else:
        asked_at = datetime.fromisoformat(details["answer"]["asked_at"])
        past = PastAnswer(**details["answer"] | {"asked_at": asked_at, "cites": proposal.cites, "depends_on": ()})
        change = apply_feedback(past, Feedback(**details["feedback"]), tools, Cancellation()).change
    tools.store.delete([proposal.id])
    return change


def _waiting(about: str, topic: str, said: str, details: dict[str, Any], tools: Toolkit) -> Note:
    text = f"{tools.author} says that {said}"
    return Note(
        # A person's second word on one thing takes the place of their first.
        id=text_digest(f"{tools.author} {about}")[:12],
        kind="feedback",
        topic=topic,
        text=text,
        status="needs_review",
        status_reason=text,
        authority="learned",
        author=tools.author,
        source=tools.source,
        details=details,
    )


def _queue(note: Note, tools: Toolkit) -> Change:
    with tools.store.transaction():
        tools.store.delete([note.id])
        tools.store.put(note)
    return Change(note)
