"""The one write to memory that ends a run."""

from collections.abc import Sequence
from contextlib import suppress

from recall.agent.attempts import FailedAttempt
from recall.agent.format_insight import Insight
from recall.agent.toolkit import Toolkit
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.notes import Note, PastAnswer
from recall.core.personal import scrub
from recall.memory.dependencies import tie_to_schema
from recall.memory.learning import keep_learned, learning_note
from recall.memory.reuse.templates import has_unasked_date
from recall.sql.facts import query_facts
from recall.sql.lessons import draw_lesson


def remember(
    grounding: Grounding, insight: Insight, failures: Sequence[FailedAttempt], session: str, tools: Toolkit
) -> list[Note]:
    """Keep the answer, the repairs behind it and, if it passed every check, its use of tables. Returns new notes."""
    answer, schema, source = insight.answer, grounding.schema, tools.source
    sql = answer.results[0].sql
    if _holds_personal_data([answer.question, sql, *(failure.sql for failure in failures)], tools):
        remember_unanswered(grounding, session, tools)
        return []

    facts = query_facts(sql, schema)
    lessons = (draw_lesson(failure.sql, failure.error, sql, schema) for failure in failures)
    notes = [learning_note(lesson, answer.question, schema, source) for lesson in lessons if lesson]
    # A follow-up means nothing without the question before it.
    is_follow_up = bool(grounding.history) and answer.origin == "model"
    if tools.cache and insight.passed_every_check and answer.origin == "model" and not is_follow_up:
        notes.append(_cache_entry(grounding, answer, tools))
    past = PastAnswer(
        question=answer.question,
        sql=sql,
        origin=answer.origin or "",
        source=source,
        session=session,
        follow_up=is_follow_up,
        cites=tuple(note.id for note in answer.notes_used),
        served_from=insight.served_from,
        dialect=schema.dialect,
        depends_on=facts.dependencies,
    )
    with tools.store.transaction():
        # A rule may have been corrected or purged while the model was writing.
        if sum(note.status == "active" for note in tools.store.get(past.cites)) < len(past.cites):
            notes = [note for note in notes if note.kind != "example"]
        tools.store.log_answer(past)
        if insight.passed_every_check:
            tools.store.count_usage(source, (*facts.tables, *facts.joins))
        return [kept for note in notes if (kept := keep_learned(tools.book, note))]


def remember_unanswered(grounding: Grounding, session: str, tools: Toolkit, *, asked_back: bool = False) -> None:
    """So that the next message can answer a question back, and no verdict lands on the answer before this one."""
    question = scrub(grounding.question) if tools.database.policy.mask else grounding.question
    origin = "clarify" if asked_back else ""
    with suppress(RecallError):
        tools.store.log_answer(
            PastAnswer(question=question, sql="", origin=origin, source=tools.source, session=session)
        )


def _holds_personal_data(texts: Sequence[str], tools: Toolkit) -> bool:
    return tools.database.policy.mask and any(scrub(text) != text for text in texts)


def _cache_entry(grounding: Grounding, answer: Answer, tools: Toolkit) -> Note:
    sql = answer.results[0].sql
    details = {
        "confidence": answer.confidence,
        "reasons": answer.confidence_reasons,
        "small_model": tools.has_small_model,
    }
    if has_unasked_date(answer.question, sql, grounding.schema):
        details["good_on"] = grounding.today.isoformat()
    note = Note(
        kind="example",
        topic=answer.question,
        text=answer.question,
        sql=sql,
        authority="learned",
        author=answer.model or "",
        source=tools.source,
        # It is as old as the notes that the model saw, so that one changed meanwhile counts as newer.
        created_at=grounding.read_at,
        cites=tuple(note.id for note in answer.notes_used),
        details=details,
    )
    return tie_to_schema(note, grounding.schema)
