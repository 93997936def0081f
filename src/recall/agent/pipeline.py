"""One question, from text to answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from recall.agent.attempts import MAX_REPAIRS, FailedAttempt, absent_subjects, is_repairable
from recall.agent.direct import direct_answer
from recall.agent.execute_query import execute_query
from recall.agent.format_insight import Insight, format_insight
from recall.agent.generate_sql import NoPlan, Plan, generate_sql
from recall.agent.introspect_schema import introspect_schema
from recall.agent.parse_query import Intent, parse_query
from recall.agent.remember import remember, remember_unanswered
from recall.agent.search_knowledge import search_knowledge
from recall.agent.search_learnings import search_learnings
from recall.agent.toolkit import Meter, Toolkit
from recall.agent.trace import Trace
from recall.core.answers import Answer, Origin
from recall.core.errors import RecallError
from recall.core.events import ExecutionComplete, MemoryChanged, PlanReady, ReflectionRetry
from recall.core.grounding import Grounding
from recall.core.queries import AnswerWarning, Result


async def answer_question(question: str, session: str, tools: Toolkit, trace: Trace, *, fresh: bool = False) -> Answer:
    intent, grounding = await ground_question(question, session, tools, trace)
    if answer := direct_answer(intent, grounding.schema):
        return answer

    meter = Meter()
    failures: list[FailedAttempt] = []
    reuse: tuple[Origin, ...] = ("verified", "cache") if tools.cache and not fresh else ("verified",)
    try:
        outcome = await write_and_run(grounding, failures, tools, meter, trace, reuse)
    except RecallError:
        await asyncio.to_thread(remember_unanswered, grounding, session, tools)
        raise
    if isinstance(outcome, NoPlan):
        await asyncio.to_thread(remember_unanswered, grounding, session, tools, asked_back=outcome.status == "clarify")
        return outcome.as_answer(intent.question, meter.usage)

    insight = await trace.step("format_insight", format_insight(grounding, *outcome, failures, tools, meter))
    return await _remembered(grounding, insight, failures, session, tools, trace)


async def ground_question(question: str, session: str, tools: Toolkit, trace: Trace) -> tuple[Intent, Grounding]:
    """Steps 1 to 4."""
    intent = await trace.blocking_step("parse_query", parse_query, question, session, tools)
    knowledge = await trace.blocking_step("search_knowledge", search_knowledge, intent.search_text, tools)
    learnings = await trace.blocking_step("search_learnings", search_learnings, intent.search_text, tools)
    live = await trace.blocking_step("introspect_schema", introspect_schema, intent, (knowledge, learnings), tools)
    return intent, live.grounding


async def write_and_run(
    grounding: Grounding,
    failures: list[FailedAttempt],
    tools: Toolkit,
    meter: Meter,
    trace: Trace,
    reuse: Sequence[Origin],
) -> tuple[Plan, Result] | NoPlan:
    """Steps 5 and 6, again after each repairable fault. Adds each such fault to `failures`."""
    while True:
        sql = ""
        try:
            plan = await trace.step("generate_sql", generate_sql(grounding, failures, tools, meter, reuse))
            if isinstance(plan, NoPlan):
                return plan
            sql = plan.sql
            trace.emit(PlanReady(plan.origin, sql))
            # A model's last try runs with a warning: the question may be about the very rows that a rule excludes.
            must_comply = plan.origin == "model" and len(failures) < MAX_REPAIRS
            running = execute_query(sql, tools.database, grounding.rules, must_comply=must_comply)
            result = (await trace.step("execute_query", running)).result
        except RecallError as error:
            if not is_repairable(error) or tools.model is None:
                raise
            failures.append(FailedAttempt(sql, error))
            if len(failures) > MAX_REPAIRS:
                return _give_up(grounding, failures, tools)
            trace.emit(ReflectionRetry(error.code, error.message, len(failures)))
        else:
            trace.emit(ExecutionComplete(result.columns, result.rows, result.truncated, result.cost))
            return plan, result


def _give_up(grounding: Grounding, failures: list[FailedAttempt], tools: Toolkit) -> NoPlan:
    model = tools.model.name if tools.model else None
    if len(subjects := absent_subjects(failures, grounding.question, grounding.schema)) * 2 > len(failures):
        return NoPlan("unanswerable", f"The database has no table or column like {subjects[0]!r}.", model)
    last = failures[-1].error
    hint = "Reword the question with the names that `recall schema` shows, or choose a stronger --model."
    message = f"{model} wrote no query that works in {len(failures)} tries. {last.message}"
    raise RecallError(last.code, message, last.hint if last.code in ("refused", "too_expensive", "timeout") else hint)


async def _remembered(
    grounding: Grounding, insight: Insight, failures: list[FailedAttempt], session: str, tools: Toolkit, trace: Trace
) -> Answer:
    try:
        kept = await asyncio.to_thread(remember, grounding, insight, failures, session, tools)
    except RecallError as error:
        warning = AnswerWarning("memory_not_saved", str(error))
        return replace(insight.answer, warnings=[*insight.answer.warnings, warning])
    if kept:
        trace.emit(MemoryChanged(kept))
    return insight.answer
