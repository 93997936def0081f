"""One request, from text to answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from recall.agent.answer.composing import Insight, format_insight
from recall.agent.answer.without_query import answer_without_query
from recall.agent.deps import Deps
from recall.agent.intent.reading import Intent, asked_again, parse_query
from recall.agent.learning import remember, remember_unanswered
from recall.agent.retrieval.examples import with_closest_examples
from recall.agent.retrieval.grounding import introspect_schema
from recall.agent.retrieval.search import search_knowledge, search_learnings
from recall.agent.retrieval.web import Outside
from recall.agent.runner import Done, Missed, TaskRunner
from recall.agent.trace import SILENT, Trace
from recall.agent.writers.plans import NoPlan, Plan, Task
from recall.agent.writers.stored import find_verified
from recall.core.answers import Answer, Origin
from recall.core.errors import RecallError
from recall.core.events import MemoryChanged
from recall.core.findings import Verification
from recall.core.grounding import Grounding
from recall.core.queries import AnswerWarning, Cancellation
from recall.core.requests import Part, Request
from recall.core.threads import cancellable
from recall.curation import corrections
from recall.curation.proposals import propose_correction


async def answer_question(question: str, session: str, deps: Deps, trace: Trace, *, fresh: bool = False) -> Answer:
    intent = await trace.blocking_step("parse_query", parse_query, question, session, deps, fresh)
    if intent.correction:
        return await _correct(intent, intent.correction, session, deps, trace)
    return await _answer(intent, session, deps, trace, fresh=fresh)


async def _answer(intent: Intent, session: str, deps: Deps, trace: Trace, *, fresh: bool) -> Answer:
    is_plain = intent.route == "data" and len(intent.request.parts) == 1
    taught = await cancellable(lambda stop: _taught_plan(intent, deps, stop)) if is_plain else None
    # With its query in hand, the question's notes can be found by their words. The embedder takes a second to load.
    grounding = await ground(intent, replace(deps, embedder=None) if taught else deps, trace)
    if answer := await asyncio.to_thread(answer_without_query, intent, grounding, deps):
        return answer
    may_answer: dict[Origin, bool] = {"verified": not is_plain, "cache": deps.cache and not fresh, "schema": True}
    runner = replace(task_runner(deps, trace, [origin for origin, may in may_answer.items() if may]), taught=taught)
    outcomes = await runner.run(grounding, _repeated_tasks(intent))
    missed = [outcome for outcome in outcomes if isinstance(outcome, Missed)]
    if not intent.request.er_diagram and not any(isinstance(outcome, Done) for outcome in outcomes):
        return await _unanswered(intent, missed[0].cause, runner.outside, session, deps)
    insight = await trace.step("format_insight", format_insight(intent, outcomes, deps, runner.outside, trace))
    return await _remembered(intent, insight, session, deps, trace)


def _taught_plan(intent: Intent, deps: Deps, cancellation: Cancellation) -> Plan | None:
    match = find_verified(intent.standalone, intent.request, deps, cancellation)
    return Plan(match.sql, "verified", None, match) if match else None


async def ground(intent: Intent, deps: Deps, trace: Trace) -> Grounding:
    """Steps 2 to 4."""
    knowledge = await trace.blocking_step("search_knowledge", search_knowledge, intent.standalone, deps)
    learnings = await trace.blocking_step("search_learnings", search_learnings, intent.standalone, deps)
    live = await trace.blocking_step("introspect_schema", introspect_schema, intent, (knowledge, learnings), deps)
    return live.grounding


async def ground_question(question: str, deps: Deps) -> Grounding:
    """Steps 1 to 4, for a question outside any conversation, with the examples that a model would be shown."""
    grounding = await ground(await asyncio.to_thread(parse_query, question, "", deps), deps, SILENT)
    return await asyncio.to_thread(with_closest_examples, grounding, deps)


def task_runner(deps: Deps, trace: Trace, reuse: Sequence[Origin]) -> TaskRunner:
    async def ground_part(part: Part) -> Grounding:
        return await ground(Intent(part.question, "data", Request(part.question, (part,)), part.question), deps, SILENT)

    return TaskRunner(deps, Outside(trace.spend), trace, reuse, ground_part)


def _repeated_tasks(intent: Intent) -> list[Task]:
    """The queries of the answer before, if that is wanted again and no rule has changed since."""
    if intent.route not in ("again", "explain") or not (last := intent.history[-1]).sql:
        return []
    origin: Origin = "verified" if last.origin == "verified" else "schema" if last.origin == "schema" else "cache"
    basis, parts = (
        (last.details["confidence"], "It is the query of the answer before, run afresh."),
        intent.request.parts,
    )
    return [
        Task(part.title if len(parts) > 1 else "", Plan(logged["sql"], origin, basis=basis), part)
        for part, logged in zip(parts, last.details["parts"], strict=True)
    ]


async def _correct(
    intent: Intent, correction: corrections.Correction, session: str, deps: Deps, trace: Trace
) -> Answer:
    if intent.route == "correction":
        return await asyncio.to_thread(corrections.propose, intent.question, correction, session, deps)
    # Logged first, so that the proposal cannot be accepted a second time.
    await asyncio.to_thread(remember_unanswered, intent.question, session, deps)
    if intent.route == "refusal":
        return Answer(question=intent.question, status="answered", text="Nothing was changed.", confidence=1)
    if corrections.needs_an_editor(correction, deps.notes):
        await asyncio.to_thread(propose_correction, correction, deps)
        sent = "It is waiting for an editor. Nothing changes until one accepts it."
        return Answer(question=intent.question, status="answered", text=sent, confidence=1)
    change = await asyncio.to_thread(corrections.apply, correction, deps)
    notes = [change.note] if change.note else []
    trace.emit(MemoryChanged(notes))
    said = f"{'Corrected' if change.replaced else 'Remembered'}: {correction.text.splitlines()[0]}"
    if not intent.history:
        return Answer(question=intent.question, status="answered", text=said, confidence=1, notes_used=notes)
    try:
        answer = await _answer(asked_again(intent, intent.history[-1]), session, deps, trace, fresh=True)
    except RecallError as error:
        raise RecallError(
            error.code, f"{said} But the question could not be answered again. {error.message}", error.hint
        ) from error
    return replace(answer, text=f"{said}\n{answer.text}")


async def _unanswered(
    intent: Intent, cause: NoPlan | RecallError, outside: Outside, session: str, deps: Deps
) -> Answer:
    asked_back = isinstance(cause, NoPlan) and cause.status == "clarify"
    question = intent.standalone if intent.history else intent.request.text
    await asyncio.to_thread(remember_unanswered, question, session, deps, asked_back=asked_back)
    if isinstance(cause, RecallError):
        raise cause
    return Answer(
        question=intent.question,
        status=cause.status,
        text=cause.text,
        model=cause.model,
        suggestions=list(cause.suggestions),
        verification=Verification([], ["answer"], [cause.text]),
        warnings=outside.warnings,
        usage=outside.usage,
    )


async def _remembered(intent: Intent, insight: Insight, session: str, deps: Deps, trace: Trace) -> Answer:
    try:
        answer_id, kept = await asyncio.to_thread(remember, intent, insight, session, deps)
    except RecallError as error:
        warning = AnswerWarning("memory_not_saved", str(error))
        return replace(insight.answer, warnings=[*insight.answer.warnings, warning])
    if kept:
        trace.emit(MemoryChanged(kept))
    return replace(insight.answer, id=answer_id)
