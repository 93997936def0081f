"""One request, from text to answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from recall.agent import corrections
from recall.agent.direct import direct_answer
from recall.agent.example_choice import with_closest_examples
from recall.agent.format_insight import Insight, format_insight
from recall.agent.introspect_schema import introspect_schema
from recall.agent.outside import Outside
from recall.agent.parse_query import Intent, asked_again, parse_query
from recall.agent.plans import NoPlan, Plan, Task
from recall.agent.proposals import propose_correction
from recall.agent.remember import remember, remember_unanswered
from recall.agent.reuse import find_verified
from recall.agent.search_knowledge import search_knowledge
from recall.agent.search_learnings import search_learnings
from recall.agent.tasks import Done, Missed, TaskRunner
from recall.agent.toolkit import Toolkit
from recall.agent.trace import SILENT, Trace
from recall.core.answers import Answer, Origin
from recall.core.errors import RecallError
from recall.core.events import MemoryChanged
from recall.core.findings import Verification
from recall.core.grounding import Grounding
from recall.core.queries import AnswerWarning, Cancellation
from recall.core.requests import Part, Request
from recall.core.threads import cancellable


async def answer_question(question: str, session: str, tools: Toolkit, trace: Trace, *, fresh: bool = False) -> Answer:
    intent = await trace.blocking_step("parse_query", parse_query, question, session, tools, fresh)
    if intent.correction:
        return await _correct(intent, intent.correction, session, tools, trace)
    return await _answer(intent, session, tools, trace, fresh=fresh)


async def _answer(intent: Intent, session: str, tools: Toolkit, trace: Trace, *, fresh: bool) -> Answer:
    is_plain = intent.route == "data" and len(intent.request.parts) == 1
    taught = await cancellable(lambda stop: _taught_plan(intent, tools, stop)) if is_plain else None
    # With its query in hand, the question's notes can be found by their words. The embedder takes a second to load.
    grounding = await ground(intent, replace(tools, embedder=None) if taught else tools, trace)
    if answer := await asyncio.to_thread(direct_answer, intent, grounding, tools):
        return answer
    may_answer: dict[Origin, bool] = {"verified": not is_plain, "cache": tools.cache and not fresh, "schema": True}
    runner = replace(task_runner(tools, trace, [origin for origin, may in may_answer.items() if may]), taught=taught)
    outcomes = await runner.run(grounding, _repeated_tasks(intent))
    missed = [outcome for outcome in outcomes if isinstance(outcome, Missed)]
    if not intent.request.er_diagram and not any(isinstance(outcome, Done) for outcome in outcomes):
        return await _unanswered(intent, missed[0].cause, runner.outside, session, tools)
    insight = await trace.step("format_insight", format_insight(intent, outcomes, tools, runner.outside, trace))
    return await _remembered(intent, insight, session, tools, trace)


def _taught_plan(intent: Intent, tools: Toolkit, cancellation: Cancellation) -> Plan | None:
    match = find_verified(intent.standalone, intent.request, tools, cancellation)
    return Plan(match.sql, "verified", None, match) if match else None


async def ground(intent: Intent, tools: Toolkit, trace: Trace) -> Grounding:
    """Steps 2 to 4."""
    knowledge = await trace.blocking_step("search_knowledge", search_knowledge, intent.standalone, tools)
    learnings = await trace.blocking_step("search_learnings", search_learnings, intent.standalone, tools)
    live = await trace.blocking_step("introspect_schema", introspect_schema, intent, (knowledge, learnings), tools)
    return live.grounding


async def ground_question(question: str, tools: Toolkit) -> Grounding:
    """Steps 1 to 4, for a question outside any conversation, with the examples that a model would be shown."""
    grounding = await ground(await asyncio.to_thread(parse_query, question, "", tools), tools, SILENT)
    return await asyncio.to_thread(with_closest_examples, grounding, tools)


def task_runner(tools: Toolkit, trace: Trace, reuse: Sequence[Origin]) -> TaskRunner:
    async def ground_part(part: Part) -> Grounding:
        return await ground(
            Intent(part.question, "data", Request(part.question, (part,)), part.question), tools, SILENT
        )

    return TaskRunner(tools, Outside(trace.spend), trace, reuse, ground_part)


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
    intent: Intent, correction: corrections.Correction, session: str, tools: Toolkit, trace: Trace
) -> Answer:
    if intent.route == "correction":
        return await asyncio.to_thread(corrections.propose, intent.question, correction, session, tools)
    # Logged first, so that the proposal cannot be accepted a second time.
    await asyncio.to_thread(remember_unanswered, intent.question, session, tools)
    if intent.route == "refusal":
        return Answer(question=intent.question, status="answered", text="Nothing was changed.", confidence=1)
    if corrections.needs_an_editor(correction, tools.book):
        await asyncio.to_thread(propose_correction, correction, tools)
        sent = "It is waiting for an editor. Nothing changes until one accepts it."
        return Answer(question=intent.question, status="answered", text=sent, confidence=1)
    change = await asyncio.to_thread(corrections.apply, correction, tools)
    notes = [change.note] if change.note else []
    trace.emit(MemoryChanged(notes))
    said = f"{'Corrected' if change.replaced else 'Remembered'}: {correction.text.splitlines()[0]}"
    if not intent.history:
        return Answer(question=intent.question, status="answered", text=said, confidence=1, notes_used=notes)
    try:
        answer = await _answer(asked_again(intent, intent.history[-1]), session, tools, trace, fresh=True)
    except RecallError as error:
        raise RecallError(
            error.code, f"{said} But the question could not be answered again. {error.message}", error.hint
        ) from error
    return replace(answer, text=f"{said}\n{answer.text}")


async def _unanswered(
    intent: Intent, cause: NoPlan | RecallError, outside: Outside, session: str, tools: Toolkit
) -> Answer:
    asked_back = isinstance(cause, NoPlan) and cause.status == "clarify"
    question = intent.standalone if intent.history else intent.request.text
    await asyncio.to_thread(remember_unanswered, question, session, tools, asked_back=asked_back)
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


async def _remembered(intent: Intent, insight: Insight, session: str, tools: Toolkit, trace: Trace) -> Answer:
    try:
        answer_id, kept = await asyncio.to_thread(remember, intent, insight, session, tools)
    except RecallError as error:
        warning = AnswerWarning("memory_not_saved", str(error))
        return replace(insight.answer, warnings=[*insight.answer.warnings, warning])
    if kept:
        trace.emit(MemoryChanged(kept))
    return replace(insight.answer, id=answer_id)
