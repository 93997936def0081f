"""Step 5: a query for the question, or the reason that there is none."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.agent.attempts import FailedAttempt
from recall.agent.reuse import find_cached, find_verified
from recall.agent.toolkit import Meter, Toolkit
from recall.core.answers import Answer, AnswerStatus, Origin, Usage
from recall.core.grounding import Grounding
from recall.core.notes import topic_key
from recall.core.queries import Cancellation
from recall.core.threads import cancellable
from recall.core.words import terms
from recall.memory.reuse.matching import Match
from recall.prompts.replies import read_draft
from recall.prompts.schema import one_line
from recall.prompts.sql import sql_prompt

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


@dataclass(frozen=True)
class Plan:
    sql: str
    origin: Origin
    model: str | None = None
    match: Match | None = None

    def report(self) -> tuple[str, Mapping[str, Any]]:
        matched = self.match.note.text if self.match else None
        message = f'From the {"cached" if self.origin == "cache" else "taught"} question "{matched}"'
        data = {"sql": self.sql, "origin": self.origin, "model": self.model, "matched": matched}
        return message if matched else f"Written by {self.model}", data


@dataclass(frozen=True)
class NoPlan:
    status: AnswerStatus
    text: str
    model: str | None = None
    suggestions: tuple[str, ...] = ()

    def report(self) -> tuple[str, Mapping[str, Any]]:
        return f"No query: {self.status.replace('_', ' ')}", {"status": self.status, "model": self.model}

    def as_answer(self, question: str, usage: Usage) -> Answer:
        return Answer(
            question=question,
            status=self.status,
            text=self.text,
            model=self.model,
            suggestions=list(self.suggestions),
            usage=usage,
        )


async def generate_sql(
    grounding: Grounding, failures: Sequence[FailedAttempt], tools: Toolkit, meter: Meter, reuse: Sequence[Origin]
) -> Plan | NoPlan:
    """`reuse` names the kinds of stored query that may answer it."""
    if not failures and (plan := await cancellable(lambda stop: _stored_plan(grounding, tools, reuse, stop))):
        return plan
    model = tools.model
    if model is None:
        return await asyncio.to_thread(_needs_model, grounding.question, tools)
    if model.small and (doubt := _doubt(grounding)):
        return doubt
    feedback = [failure.feedback(grounding, send_values=tools.send_rows) for failure in failures]
    prompt = sql_prompt(grounding, feedback, small=model.small, send_values=tools.send_rows)
    draft = read_draft(await meter.ask(model, prompt))
    if draft.kind == "sql":
        return Plan(draft.text, "model", model.name)
    return NoPlan(draft.kind, one_line(draft.text, _LONGEST_REASON) or _UNEXPLAINED[draft.kind], model.name)


def _stored_plan(
    grounding: Grounding, tools: Toolkit, reuse: Sequence[Origin], cancellation: Cancellation
) -> Plan | None:
    if "verified" in reuse and (match := find_verified(grounding, tools, cancellation)):
        return Plan(match.sql, "verified", None, match)
    if "cache" in reuse and not grounding.history and (match := find_cached(grounding, tools, cancellation)):
        return Plan(match.sql, "cache", match.note.author, match)
    return None


def _needs_model(question: str, tools: Toolkit) -> NoPlan:
    closest = tuple(hit.note.text for hit in tools.book.search(question, ["query"], _SUGGESTIONS))
    listed = "".join(f"\n- {text}" for text in closest)
    text = _NEEDS_MODEL + (listed and f" The closest taught questions:{listed}")
    if held := tools.store.notes(tools.source, kinds=["query"], statuses=["needs_review"], key=topic_key(question)):
        text = (
            f"This question's query is waiting in `recall memory review`, and no model is set. {held[0].status_reason}"
        )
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
