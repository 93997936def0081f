"""The one write to memory that ends a run."""

from collections.abc import Sequence

from recall.agent.attempts import FailedAttempt
from recall.agent.format_insight import Insight
from recall.agent.toolkit import Toolkit
from recall.core.grounding import Grounding
from recall.core.notes import Note, PastAnswer
from recall.core.personal import scrub
from recall.memory.dependencies import tie_to_schema
from recall.memory.learning import keep_learned, learning_note
from recall.sql.facts import query_facts
from recall.sql.lessons import draw_lesson


def remember(
    grounding: Grounding, insight: Insight, failures: Sequence[FailedAttempt], session: str, tools: Toolkit
) -> list[Note]:
    """Keep the answer, the repairs behind it and, if it passed every check, its use of tables. Returns new notes."""
    answer, schema, source = insight.answer, grounding.schema, tools.source
    sql = answer.results[0].sql
    texts = (answer.question, sql, *(failure.sql for failure in failures))
    if tools.database.policy.mask and any(scrub(text) != text for text in texts):
        return []

    cites = tuple(note.id for note in answer.notes_used)
    lessons = (draw_lesson(failure.sql, failure.error, sql, schema) for failure in failures)
    notes = [learning_note(lesson, answer.question, schema, source, ()) for lesson in lessons if lesson]
    # A follow-up means nothing without the question before it.
    if insight.passed_every_check and not grounding.history:
        example = Note(
            kind="example",
            topic=answer.question,
            text=answer.question,
            sql=sql,
            authority="learned",
            author=answer.model or "",
            source=source,
            cites=cites,
        )
        notes.append(tie_to_schema(example, schema))

    past = PastAnswer(
        question=answer.question,
        sql=sql,
        origin=answer.origin or "",
        source=source,
        session=session,
        follow_up=bool(grounding.history),
        cites=cites,
    )
    with tools.store.transaction():
        tools.store.log_answer(past)
        if insight.passed_every_check:
            facts = query_facts(sql, schema)
            tools.store.count_usage(source, (*facts.tables, *facts.joins))
        return [kept for note in notes if (kept := keep_learned(tools.store, note))]
