"""The one write to memory that ends a run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from recall.agent.answer.composing import Insight
from recall.agent.answer.confidence import Confidence
from recall.agent.deps import Deps
from recall.agent.intent.parts import merged
from recall.agent.intent.reading import Intent
from recall.agent.runner import Done
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.notes import Note, PastAnswer, topic_key
from recall.core.pii import scrub
from recall.core.requests import Part
from recall.memory.dependencies import tie_to_schema
from recall.memory.learning import keep_learned, learning_note
from recall.memory.repository import text_digest
from recall.memory.reuse.templates import has_unasked_date
from recall.sql.facts import query_facts
from recall.sql.lessons import draw_lesson


def remember(intent: Intent, insight: Insight, session: str, deps: Deps) -> tuple[str, list[Note]]:
    """Keep the answer, the repairs behind it and, where it passed every check, its use of tables.

    Returns its id, and the new notes.
    """
    answer, schema, source = insight.answer, deps.database.schema(), deps.source
    done = [each for each, _ in insight.assessed]
    queries = [sql for each in done for sql in (each.plan.sql, *(failure.sql for failure in each.failures))]
    if not done or _holds_personal_data([answer.question, *(each.plan.question for each in done), *queries], deps):
        remember_unanswered(intent.question, session, deps)
        return "", []
    notes = [note for each in done for note in _lessons(each, source)]
    # A follow-up's words are not the person's own until they approve it, and a plan's step is no question.
    if deps.cache and not intent.history:
        notes += [
            _cache_entry(each, confidence, answer, deps)
            for each, confidence in insight.assessed
            if confidence.passed_every_check
            and not (each.plan.question or each.grounding.is_personal)
            and each.plan.origin == "model"
            and (each.task.part or not each.task.title)
        ]
    past = _past_answer(intent, answer, done, session, source)
    with deps.store.transaction():
        # A rule may have been corrected or purged while the model was writing.
        if sum(note.status == "active" for note in deps.store.get(past.cites)) < len(past.cites):
            notes = [note for note in notes if note.kind != "example"]
        deps.store.log_answer(past)
        for facts in (query_facts(each.plan.sql, schema) for each, how in insight.assessed if how.passed_every_check):
            deps.store.count_usage(source, dict.fromkeys((*facts.tables, *facts.joins), 1))
        return past.id, [kept for note in notes if (kept := keep_learned(deps.notes, note))]


def remember_unanswered(question: str, session: str, deps: Deps, *, asked_back: bool = False) -> None:
    """So that the next message can answer a question back, and no verdict lands on the answer before this one."""
    question = scrub(question) if deps.database.policy.mask else question
    origin = "clarify" if asked_back else ""
    with suppress(RecallError):
        deps.store.log_answer(PastAnswer(question=question, sql="", origin=origin, source=deps.source, session=session))


def _lessons(done: Done, source: str) -> list[Note]:
    schema, unrepaired = done.grounding.schema, {warning.code for warning in done.result.warnings}
    repaired = (failure for failure in done.failures if failure.error.code not in unrepaired)
    lessons = (draw_lesson(failure.sql, failure.error, done.plan.sql, schema) for failure in repaired)
    return [learning_note(lesson, done.grounding.question, schema, source) for lesson in lessons if lesson]


def _past_answer(intent: Intent, answer: Answer, done: Sequence[Done], session: str, source: str) -> PastAnswer:
    first, schema = done[0], done[0].grounding.schema
    standalone = first.plan.question or intent.standalone
    whole = merged(intent.request.parts, standalone)
    parts = [each.task.part or (Part(each.task.title) if len(done) > 1 else whole) for each in done]
    return PastAnswer(
        # A repeat takes the earlier record's place, and so must keep its id.
        id=text_digest(f"{source} {session} {topic_key(intent.question)} {first.plan.sql}")[:16],
        question=intent.question,
        standalone=standalone,
        sql=first.plan.sql,
        origin=answer.origin or "",
        source=source,
        session=session,
        follow_up=bool(intent.history),
        cites=tuple(note.id for note in answer.notes_used),
        served_from=first.plan.match.note.id if first.plan.match else "",
        dialect=schema.dialect,
        depends_on=query_facts(first.plan.sql, schema).dependencies,
        details={
            "parts": [asdict(part) | {"sql": each.plan.sql} for part, each in zip(parts, done, strict=True)],
            "confidence": answer.confidence,
        },
    )


def _holds_personal_data(texts: Sequence[str], deps: Deps) -> bool:
    return deps.database.policy.mask and any(scrub(text) != text for text in texts)


def _cache_entry(done: Done, confidence: Confidence, answer: Answer, deps: Deps) -> Note:
    grounding, sql = done.grounding, done.plan.sql
    details = {"confidence": confidence.score, "reasons": confidence.reasons, "small_model": deps.has_small_model}
    if has_unasked_date(grounding.question, sql, grounding.schema):
        details["good_on"] = grounding.today.isoformat()
    note = Note(
        kind="example",
        topic=grounding.question,
        text=grounding.question,
        sql=sql,
        authority="learned",
        author=answer.model or "",
        source=deps.source,
        # It is as old as the notes that the model saw, so that one changed meanwhile counts as newer.
        created_at=grounding.read_at,
        cites=tuple(note.id for note in answer.notes_used),
        details=details,
    )
    return tie_to_schema(note, grounding.schema)
