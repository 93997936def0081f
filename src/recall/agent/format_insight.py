"""Step 7: the answer in words, checked against the rows, with its confidence."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.agent.attempts import FailedAttempt
from recall.agent.citations import cited_notes
from recall.agent.confidence import assess
from recall.agent.generate_sql import Plan
from recall.agent.named_values import named_values
from recall.agent.toolkit import Meter, Toolkit
from recall.core.answers import Answer, confidence_band
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Result
from recall.insight.summary import summarize
from recall.insight.verify import untraced
from recall.memory.search import current_version
from recall.memory.subjects import is_named
from recall.prompts.prose import prose_prompt
from recall.prompts.replies import holds_sql, whole_text


@dataclass(frozen=True)
class Insight:
    answer: Answer
    passed_every_check: bool
    served_from: str
    """The id of the stored query that was reused, if one was."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        answer = self.answer
        data = {"confidence": answer.confidence, "reasons": answer.confidence_reasons}
        return f"Checked, with {confidence_band(answer.confidence)} confidence", data


async def format_insight(
    grounding: Grounding, plan: Plan, result: Result, failures: Sequence[FailedAttempt], tools: Toolkit, meter: Meter
) -> Insight:
    # A stored query is answered with no model call at all.
    text, warnings = await _prose(grounding, result, tools, meter) if plan.origin == "model" else (None, [])
    confidence = await asyncio.to_thread(assess, grounding, plan, result, failures, tools)
    cited = await asyncio.to_thread(_notes_used, grounding, plan, tools)
    answer = Answer(
        question=grounding.question,
        status="answered",
        text=text or summarize(grounding.question, result),
        origin=plan.origin,
        model=plan.model,
        matched=plan.match.note.text if plan.match else None,
        results=[result],
        confidence=confidence.score,
        confidence_reasons=confidence.reasons,
        warnings=[*result.warnings, *warnings],
        notes_used=cited,
        usage=meter.usage,
    )
    return Insight(answer, confidence.passed_every_check, plan.match.note.id if plan.match else "")


def _notes_used(grounding: Grounding, plan: Plan, tools: Toolkit) -> list[Note]:
    if plan.match is None:
        return cited_notes(grounding, plan.sql)
    stored = plan.match.note
    behind = (current_version(tools.store, note) for note in tools.store.get(stored.cites))
    named = (note for note in grounding.notes if note.kind in ("rule", "metric") and is_named(note, stored.text))
    used = (*([stored] if plan.origin == "verified" else []), *behind, *named)
    return list({note.id: note for note in used if note.status == "active"}.values())


async def _prose(
    grounding: Grounding, result: Result, tools: Toolkit, meter: Meter
) -> tuple[str | None, list[AnswerWarning]]:
    """The model's wording, or None where code should write it."""
    if tools.model is None or tools.model.small or not tools.send_rows or not result.rows:
        return None, []
    try:
        text = whole_text(await meter.ask(tools.model, prose_prompt(grounding.question, result)))
    except RecallError as error:
        # The rows are in hand, and are worth more than the wording.
        return None, [AnswerWarning("prose_replaced", f"The wording was built from the rows. {error.message}")]
    if holds_sql(text):
        return None, []
    stored = [value.value for value in named_values(f"- {text}", grounding.profiles) if not value.value.islower()]
    if untraced(text, grounding.question, result, stored):
        message = "The wording was built from the rows, because the model's own had a number or a name that they lack."
        return None, [AnswerWarning("prose_replaced", message)]
    return text, []
