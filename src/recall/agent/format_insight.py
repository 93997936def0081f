"""Step 7: the answer in words, checked against the rows, with its confidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recall.agent.citations import cited_notes
from recall.agent.confidence import assess
from recall.agent.generate_sql import Plan
from recall.agent.toolkit import Meter, Toolkit
from recall.core.answers import Answer, confidence_band
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.queries import AnswerWarning, Result
from recall.insight.summary import summarize
from recall.insight.verify import untraced_numbers
from recall.prompts.prose import prose_prompt
from recall.prompts.replies import holds_sql, whole_text


@dataclass(frozen=True)
class Insight:
    answer: Answer
    passed_every_check: bool

    def report(self) -> tuple[str, Mapping[str, Any]]:
        answer = self.answer
        data = {"confidence": answer.confidence, "reasons": answer.confidence_reasons}
        return f"Checked, with {confidence_band(answer.confidence)} confidence", data


async def format_insight(
    grounding: Grounding, plan: Plan, result: Result, repairs: int, tools: Toolkit, meter: Meter
) -> Insight:
    text, warnings = await _prose(grounding.question, result, tools, meter)
    confidence = assess(grounding, result, repairs, small_model=tools.has_small_model)
    answer = Answer(
        question=grounding.question,
        status="answered",
        text=text,
        origin=plan.origin,
        model=plan.model,
        results=[result],
        confidence=confidence.score,
        confidence_reasons=confidence.reasons,
        warnings=[*result.warnings, *warnings],
        notes_used=cited_notes(grounding, result.sql),
        usage=meter.usage,
    )
    return Insight(answer, confidence.passed_every_check)


async def _prose(question: str, result: Result, tools: Toolkit, meter: Meter) -> tuple[str, list[AnswerWarning]]:
    summary = summarize(question, result)
    if tools.model is None or tools.model.small or not tools.send_rows or not result.rows:
        return summary, []
    try:
        text = whole_text(await meter.ask(tools.model, prose_prompt(question, result)))
    except RecallError as error:
        # The rows are in hand, and are worth more than the wording.
        return summary, [AnswerWarning("prose_replaced", f"The wording was built from the rows. {error.message}")]
    if holds_sql(text):
        return summary, []
    if untraced_numbers(text, question, result):
        message = "The wording was built from the rows, because the model's own had numbers that they do not hold."
        return summary, [AnswerWarning("prose_replaced", message)]
    return text, []
