"""Step 5: a query for the question, or the reason that there is none."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from recall.agent.deps import Deps
from recall.agent.retrieval.examples import with_closest_examples
from recall.agent.retrieval.web import Outside
from recall.agent.writers.attempts import FailedAttempt
from recall.agent.writers.from_schema import code_plan
from recall.agent.writers.plans import NoPlan, Plan, Task, Tasks
from recall.agent.writers.stored import find_cached, find_verified, held_query
from recall.core.answers import Origin
from recall.core.grounding import Grounding
from recall.core.ports import Model
from recall.core.queries import Cancellation
from recall.core.requests import Request
from recall.core.threads import cancellable
from recall.core.words import terms
from recall.database.probing import DatabaseProbe
from recall.prompts.replies import read_draft
from recall.prompts.schema import one_line
from recall.prompts.sql import sql_prompt
from recall.sql.autofix.run import autofix
from recall.sql.shortening import shortened

_NEEDS_MODEL = (
    "No single taught query fits this question, and no model is set. Teach it with `recall teach`, use --model local, "
    "or set GEMINI_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_BASE_URL."
)
_SUGGESTIONS = 3
_UNEXPLAINED = {
    "unanswerable": "The data cannot answer this question.",
    "clarify": "Could you say more exactly what you mean?",
}
_LONGEST_REASON = 600
# Words that rank things without saying by what.
_JUDGEMENTS = terms("best worst top good bad better worse important")


async def generate_sql(
    grounding: Grounding,
    failures: Sequence[FailedAttempt],
    deps: Deps,
    outside: Outside,
    reuse: Sequence[Origin],
    taught: Plan | None,
) -> Plan | Tasks | NoPlan:
    """`reuse` names what may answer it in place of the model."""
    if taught and not failures:
        return taught
    if not failures and (found := await cancellable(lambda stop: _without_a_model(grounding, deps, reuse, stop))):
        return found
    model = deps.model
    if model is None:
        return await asyncio.to_thread(_needs_model, grounding.question, deps)
    if model.small and (doubt := _doubt(grounding)):
        return doubt
    if model.small and failures and failures[-1].fixed_sql:
        return Plan(failures[-1].fixed_sql, "model", model.name)
    grounding = await asyncio.to_thread(with_closest_examples, grounding, deps)
    written = await _ask(model, grounding, failures, deps, outside)
    return replace(written, examples=grounding.examples) if isinstance(written, Plan) else written


async def _ask(
    model: Model, grounding: Grounding, failures: Sequence[FailedAttempt], deps: Deps, outside: Outside
) -> Plan | Tasks | NoPlan:
    feedback = [failure.feedback(grounding, send_values=deps.send_rows) for failure in failures]
    grounding = replace(grounding, pages=await outside.research(grounding, deps))
    if model.small:
        short = [replace(note, sql=shortened(note.sql or "", grounding.schema)) for note in grounding.examples]
        grounding = replace(grounding, examples=short)
    prompt = sql_prompt(grounding, feedback, small=model.small, send_values=deps.send_rows)
    draft = read_draft(await outside.ask(model, prompt), expects_several=len(grounding.request.parts) > 1)
    if draft.kind != "sql":
        return NoPlan(draft.kind, one_line(draft.text, _LONGEST_REASON) or _UNEXPLAINED[draft.kind], model.name)
    if model.small and not draft.blocks:
        return await cancellable(lambda stop: _fixed(draft.text, model.name, grounding, deps, stop))
    if draft.blocks and not grounding.task:
        return Tasks(
            [Task(title, Plan(sql, "model", model.name, examples=grounding.examples)) for title, sql in draft.blocks]
        )
    # Asked to repair one query of its plan, a model may send the whole plan again.
    sql = dict(draft.blocks).get(grounding.task, draft.text)
    return Plan(sql, "model", model.name, question=draft.question if grounding.history or grounding.earlier else "")


def _fixed(sql: str, model: str, grounding: Grounding, deps: Deps, cancellation: Cancellation) -> Plan:
    """Told of a fault, a small model mostly repeats it, and takes seconds to. Code fixes what it can first."""
    probe = DatabaseProbe(deps.database, cancellation)
    fixed = autofix(sql, grounding.question, grounding.schema, grounding.values, probe)
    return Plan(fixed.sql, "model", model, fixes=fixed.faults)


def _without_a_model(
    grounding: Grounding, deps: Deps, reuse: Sequence[Origin], cancellation: Cancellation
) -> Plan | Tasks | None:
    if plan := _stored_plan(grounding, deps, reuse, cancellation):
        return plan
    if len(parts := grounding.request.parts) == 1:
        return None if deps.has_large_model or "schema" not in reuse else code_plan(grounding, deps, cancellation)
    alone = (replace(grounding, question=part.question, request=Request(part.question, (part,))) for part in parts)
    # A large model plans better than code can split, unless every part is known already.
    if deps.has_large_model and not all(_stored_plan(each, deps, reuse, cancellation) for each in alone):
        return None
    return Tasks([Task(part.title, None, part) for part in parts])


def _stored_plan(grounding: Grounding, deps: Deps, reuse: Sequence[Origin], cancellation: Cancellation) -> Plan | None:
    if "verified" in reuse and (match := find_verified(grounding.question, grounding.request, deps, cancellation)):
        return Plan(match.sql, "verified", None, match)
    is_cacheable = "cache" in reuse and not (grounding.history or grounding.is_personal)
    if is_cacheable and (match := find_cached(grounding, deps, cancellation)):
        return Plan(match.sql, "cache", match.note.author, match)
    return None


def _needs_model(question: str, deps: Deps) -> NoPlan:
    closest = tuple(hit.note.text for hit in deps.notes.search(question, ["query"], _SUGGESTIONS))
    listed = "".join(f"\n- {text}" for text in closest)
    text = _NEEDS_MODEL + (listed and f" The closest taught questions:{listed}")
    if held := held_query(question, deps.notes):
        text = f"This question's query is waiting in `recall memory review`, and no model is set. {held.status_reason}"
    elif not closest and (remark := deps.notes.kept_elsewhere()):
        text += f" {remark}"
    return NoPlan("needs_model", text, None, closest)


def _doubt(grounding: Grounding) -> NoPlan | None:
    """A small model writes a query for anything, so code decides for it when there should be none."""
    asked = {term for term in terms(grounding.question) if not term.isdigit()}
    names = ", ".join(table.sql_name for table in grounding.schema.tables[:12])
    subjects = asked - _JUDGEMENTS
    if not subjects and not grounding.history:
        return NoPlan("clarify", f"What would you like to know about? The tables include {names}.")
    if not grounding.is_on_topic:
        return NoPlan("unanswerable", f"Nothing in this database matches the question. Its tables include {names}.")
    only_names_a_table = any(subjects <= terms(table.name) for table in grounding.tables)
    is_defined = grounding.examples or grounding.history or any(asked & _JUDGEMENTS & n.terms for n in grounding.notes)
    if asked & _JUDGEMENTS and only_names_a_table and not is_defined:
        return NoPlan("clarify", "By which measure should they be ranked? Name a total, a count or a column.")
    return None
