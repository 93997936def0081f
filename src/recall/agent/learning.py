"""What an answer leaves in the memory: the lessons of its repairs, its use of tables, and its query for the cache."""

from recall.agent.answer.composing import Conclusion
from recall.agent.answer.confidence import Confidence
from recall.agent.answer.wording import rows_digest
from recall.agent.deps import Deps
from recall.agent.intent.parts import shaping_words
from recall.agent.runner import Done
from recall.core.notes import Note
from recall.core.parts import JOINED
from recall.core.payloads import CachePayload
from recall.memory.dependencies import tie_to_schema
from recall.memory.learning import keep_learned, learning_note
from recall.memory.reuse.templates import has_unasked_date
from recall.sql.facts import query_facts
from recall.sql.lessons import draw_lesson


def learn(conclusion: Conclusion, deps: Deps) -> list[Note]:
    """Returns the new notes. Call it inside a transaction."""
    cited = [note.id for note in conclusion.answer.notes_used]
    # A rule may have been corrected or purged while the model was writing.
    may_cache = deps.cache and sum(note.status == "active" for note in deps.store.get(cited)) == len(cited)
    assessed = [(done, confidence) for done, confidence in conclusion.assessed if done.plan.database != JOINED]
    notes = [note for done, _ in assessed for note in _lessons(done, done.deps.source)]
    for done, confidence in assessed:
        if confidence.passed_every_check:
            facts = query_facts(done.plan.sql, done.grounding.schema)
            deps.store.count_usage(done.deps.source, dict.fromkeys((*facts.tables, *facts.joins), 1))
            if may_cache and _holds_for_anyone(done):
                notes.append(_cache_entry(done, confidence, conclusion))
    return [kept for note in notes if (kept := keep_learned(deps.of_source(note.source).notes, note))]


def _holds_for_anyone(done: Done) -> bool:
    """Any message but a chat's first may lean on those before it, until a model has restated it to stand alone."""
    intent, is_step_of_a_plan = done.grounding.intent, done.task.plan is not None
    if done.plan.origin != "model" or done.grounding.is_personal or is_step_of_a_plan:
        return False
    return (intent.is_restated or not intent.may_follow) and not intent.needs_a_model


def _lessons(done: Done, source: str) -> list[Note]:
    schema, unrepaired = done.grounding.schema, {warning.code for warning in done.result.warnings}
    repaired = (failure for failure in done.failures if failure.error.code not in unrepaired)
    lessons = (draw_lesson(failure.sql, failure.error, done.plan.sql, schema) for failure in repaired)
    return [learning_note(lesson, done.grounding.question, schema, source) for lesson in lessons if lesson]


def _cache_entry(done: Done, confidence: Confidence, conclusion: Conclusion) -> Note:
    grounding, sql, answer = done.grounding, done.plan.sql, conclusion.answer
    prose = conclusion.prose if len(conclusion.assessed) == 1 else ""
    note = Note(
        kind="example",
        topic=grounding.question,
        text=grounding.question,
        sql=sql,
        authority="learned",
        author=answer.model or "",
        source=done.deps.source,
        # It is as old as the notes that the model saw, so that one changed meanwhile counts as newer.
        created_at=grounding.intent.asked_at,
        cites=tuple(note.id for note in answer.notes_used),
        payload=CachePayload(
            basis=done.basis,
            confidence=confidence.score,
            reasons=tuple(confidence.reasons),
            small_model=done.plan.by_small_model,
            shaped_for=tuple(sorted(shaping_words(grounding.intent.parts))),
            good_on=grounding.today.isoformat() if has_unasked_date(grounding.question, sql, grounding.schema) else "",
            prose=prose,
            rows_digest=prose and rows_digest(done.result),
        ),
    )
    return tie_to_schema(note, grounding.schema)
