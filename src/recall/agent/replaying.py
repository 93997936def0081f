"""Answers with a query that is already at hand, through the same checks as any other, and with no model."""

import asyncio
from dataclasses import replace

from recall.agent.answer.composing import Conclusion, format_insight, without_rows
from recall.agent.deps import Deps
from recall.agent.intent.parts import read_parts
from recall.agent.retrieval.grounding import ground
from recall.agent.runner import Done, Runner
from recall.agent.trace import Trace
from recall.agent.usage import UsageMeter
from recall.agent.writers.order import Writers, choose_writers
from recall.agent.writers.plans import Plan, Tasks
from recall.core.intent import Intent
from recall.core.parts import Part, merged, questions_of
from recall.core.turns import Turn

_EDITED = 0.7


def without_models(deps: Deps, trace: Trace) -> Writers:
    alone = replace(deps, model=None, embedder=None, researcher=None)
    others = tuple(replace(each, model=None, embedder=None) for each in deps.others)
    return choose_writers(replace(alone, others=others), UsageMeter(trace.spend), trace)


async def answer_with(written: Plan | Tasks, intent: Intent, writers: Writers, trace: Trace) -> Conclusion:
    writers = replace(writers, by_code=[lambda *_: written])
    grounding = await asyncio.to_thread(ground, intent, writers.deps, writers.budget)
    outcomes = await Runner(writers, trace).run(grounding)
    if any(isinstance(outcome, Done) for outcome in outcomes):
        return await trace.step("format_insight", format_insight(intent, outcomes, writers, trace))
    return await asyncio.to_thread(without_rows, grounding, outcomes, writers)


async def answer_edit(question: str, sql: str, past: Turn | None, place: int, deps: Deps, trace: Trace) -> Conclusion:
    """For a person's edit of the query in that place of an earlier answer. It keeps that query's question and chart."""
    if past is None:
        parts = read_parts(question)[0]
        part = merged(parts, questions_of(parts) or question)
    else:
        part = past.parts[place] if place < len(past.parts) else Part(past.standalone)
    intent = Intent(question=question, standalone=part.question, parts=(part,), databases=(deps.name,))
    plan = Plan(
        sql.strip().rstrip("; \t\r\n"), "edited", _EDITED, ["A person edited the query, and has not taught it."]
    )
    return await answer_with(plan, intent, without_models(deps, trace), trace)
