"""One message, from text to answer, in seven steps."""

import asyncio
from dataclasses import replace
from functools import partial

from recall.agent import corrections
from recall.agent.answer.composing import Conclusion, format_insight, with_outages, without_plan, without_rows
from recall.agent.answer.without_query import answer_without_query
from recall.agent.deps import Deps
from recall.agent.retrieval.grounding import ground_stored, introspect_schema
from recall.agent.retrieval.search import SearchResult, notes_behind_stored, search_knowledge, search_learnings
from recall.agent.routing import read_and_route, which_database
from recall.agent.runner import Done, Runner, intent_as_read
from recall.agent.trace import Trace
from recall.agent.usage import UsageMeter
from recall.agent.writers.order import Writers, choose_writers
from recall.core.answers import Answer
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.queries import Cancellation
from recall.core.threads import cancellable


async def answer_message(message: str, session: str, deps: Deps, trace: Trace, *, fresh: bool) -> Conclusion:
    meter = UsageMeter(trace.spend)
    answer = partial(_answer, deps=deps, meter=meter, trace=trace)
    intent = await trace.step("parse_query", read_and_route(message, session, deps, fresh=fresh))  # 1
    outcome = intent if intent.correction else await answer(intent, fresh=fresh)
    if isinstance(outcome, Intent):
        outcome = await corrections.respond(
            outcome, session, deps.at(outcome.database), trace, partial(answer, fresh=True)
        )
    elif intent.chat.last and intent.chat.last.proposal:
        outcome = corrections.dropped(outcome)
    return replace(outcome, answer=with_outages(replace(outcome.answer, usage=meter.usage), deps))


async def _answer(intent: Intent, *, deps: Deps, meter: UsageMeter, trace: Trace, fresh: bool) -> Conclusion | Intent:
    """Gives back an intent if the model finds that the message is about a correction."""
    if intent.databases[1:]:
        return without_plan(intent, which_database(intent.databases))
    deps = deps.at(intent.database)
    writers = choose_writers(deps, meter, trace, fresh=fresh)
    grounding, answer = await cancellable(partial(_ground, intent, writers, trace.from_a_thread()))  # 2 to 4
    if answer:
        return Conclusion(answer, intent)

    outcomes = await Runner(writers, trace).run(grounding)  # 5 generate_sql and 6 execute_query, with repairs
    intent = intent_as_read(outcomes) or intent
    if intent.correction:
        return intent
    if any(isinstance(outcome, Done) for outcome in outcomes) or (intent.er_diagram and intent.route != "schema"):
        return await trace.step("format_insight", format_insight(intent, outcomes, writers, trace))  # 7
    return await asyncio.to_thread(without_rows, replace(grounding, intent=intent), outcomes, writers)


def _ground(intent: Intent, writers: Writers, trace: Trace, stop: Cancellation) -> tuple[Grounding, Answer | None]:
    """With the answer, if that needs no query."""
    deps, text = writers.deps, intent.standalone

    def find_knowledge() -> SearchResult:
        if plan := writers.known(intent, stop):
            return notes_behind_stored(text, plan.notes, deps)
        return search_knowledge(text, deps)

    knowledge = trace.blocking_step("search_knowledge", find_knowledge)  # 2
    if known := writers.known(intent, stop):
        # The embedder takes a second to load, and these are only shown.
        trace.blocking_step("search_learnings", search_learnings, text, replace(deps, embedder=None))  # 3
        grounding = trace.blocking_step("introspect_schema", ground_stored, intent, known.sql, knowledge, deps)  # 4
    else:
        searches = knowledge, trace.blocking_step("search_learnings", search_learnings, text, deps)
        grounding = trace.blocking_step("introspect_schema", introspect_schema, intent, searches, deps, writers.budget)
    return grounding, answer_without_query(grounding, deps)
