"""A person's verdict on an answer, with what should take its place."""

from dataclasses import dataclass, replace

from recall.agent.deps import Deps
from recall.core.changes import Affected, Change
from recall.core.notes import PastAnswer
from recall.core.queries import Cancellation, Result
from recall.curation import corrections, teaching
from recall.curation.corrections import Correction
from recall.memory import lifecycle


@dataclass(frozen=True)
class Feedback:
    """A wrong answer with neither SQL nor words is only retired."""

    is_right: bool
    sql: str | None = None
    text: str | None = None
    topic: str | None = None
    adds: bool = False


@dataclass(frozen=True)
class Amendment:
    change: Change
    question: str
    """What to ask to see the corrected answer."""
    result: Result | None = None
    """The rows of the SQL that was given."""


def apply_feedback(
    past: PastAnswer, feedback: Feedback, deps: Deps, cancellation: Cancellation, *, dry_run: bool = False
) -> Amendment:
    if feedback.is_right:
        return Amendment(Change(teaching.approve(deps.notes, past, deps.database, deps.author)), past.standalone)
    if feedback.sql:
        return _amend_in_sql(past, feedback.sql, deps, cancellation, dry_run=dry_run)
    if feedback.text:
        return _amend_in_words(past, feedback.text, feedback.topic, deps, adds=feedback.adds, dry_run=dry_run)
    return Amendment(Change(None) if dry_run else teaching.reject(deps.notes, past, ""), past.standalone)


def _amend_in_words(
    past: PastAnswer, text: str, topic: str | None, deps: Deps, *, adds: bool, dry_run: bool
) -> Amendment:
    """Without a topic, it is the sentence's subject. A remark that has none touches no rule, and is kept beside the
    question."""
    said = corrections.read_correction(text) or corrections.read_correction(f"No, {text}")
    subject = topic or (said.topic if said else f"Answer to: {past.standalone.rstrip('?. ')}"[:200])
    correction = Correction(said.kind if said and not topic else "rule", subject, said.text if said else text.strip())

    def apply() -> Change:
        with deps.store.transaction():
            change = corrections.apply(corrections.keeping_the_rest(correction, deps.notes, adds=adds), deps)
            # The query itself may not name the rule, and must not be served again all the same.
            retired = teaching.reject(deps.notes, past, "").note
        is_taught = retired and retired.kind == "query"
        own = [Affected.of_note(retired, "Its answer was marked wrong.")] if retired and is_taught else []
        return replace(change, affected=[*own, *change.affected])

    return Amendment(lifecycle.dry_run_of(deps.notes, apply) if dry_run else apply(), _again(past))


def _amend_in_sql(past: PastAnswer, sql: str, deps: Deps, cancellation: Cancellation, *, dry_run: bool) -> Amendment:
    teaching.require_one_query(past)
    note = teaching.proven_query(past.standalone, sql, deps.database, cancellation)

    def apply() -> Change:
        with deps.store.transaction():
            served = [each for each in deps.store.get([past.served_from]) if each.status == "active"]
            if deps.notes.changeable(served) != served:  # A shared query stays, and this tenant passes it over.
                teaching.reject(deps.notes, past, "")
                served = []
            kept = teaching.keep_verified(deps.notes, note, deps.author)
            # A taught question that answered this one with other values is as wrong for those.
            others = [each for each in served if each.kind == "query" and each.key != kept.key]
            held = [each.moved_to("needs_review", "An answer from it was corrected.", by=kept.id) for each in others]
            for each in held:
                deps.store.put(each)
            deps.store.delete([each.id for each in served if each.kind == "example"])
            replaced = next(iter(deps.store.get([kept.supersedes or ""])), None)
        return Change(kept, affected=[Affected.of_note(each, each.status_reason) for each in held], replaced=replaced)

    change = lifecycle.dry_run_of(deps.notes, apply) if dry_run else apply()
    return Amendment(change, _again(past), deps.database.run(note.sql or "", cancellation))


def _again(past: PastAnswer) -> str:
    return past.standalone if past.follow_up else past.question
