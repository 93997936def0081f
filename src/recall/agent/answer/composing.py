"""Step 7: statistics, charts and diagrams, then the answer in words, checked against the rows."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.agent.answer.artifacts import Artifacts, make_artifacts
from recall.agent.answer.confidence import Confidence, assess
from recall.agent.deps import Deps
from recall.agent.intent.reading import Intent
from recall.agent.notes_used import notes_used
from recall.agent.retrieval.values import named_values
from recall.agent.retrieval.web import Outside
from recall.agent.runner import Done, Outcome
from recall.agent.trace import Trace
from recall.core.answers import Answer, Origin, confidence_band
from recall.core.errors import RecallError
from recall.core.events import ArtifactsReady
from recall.core.queries import AnswerWarning
from recall.core.threads import cancellable
from recall.insight.summary import summarize, summarize_simply
from recall.insight.verify import untraced
from recall.prompts.prose import prose_prompt
from recall.prompts.replies import holds_sql, whole_text

# An answer is as unproven as the least proven of its queries.
_LEAST_PROVEN_FIRST: tuple[Origin, ...] = ("model", "cache", "schema", "verified")


@dataclass(frozen=True)
class Insight:
    answer: Answer
    assessed: list[tuple[Done, Confidence]]

    def report(self) -> tuple[str, Mapping[str, Any]]:
        answer = self.answer
        data = {
            "confidence": answer.confidence,
            "reasons": answer.confidence_reasons,
            "verification": answer.verification,
        }
        return f"Checked, with {confidence_band(answer.confidence)} confidence", data


async def format_insight(
    intent: Intent, outcomes: Sequence[Outcome], deps: Deps, outside: Outside, trace: Trace
) -> Insight:
    done = [outcome for outcome in outcomes if isinstance(outcome, Done)]
    made = await cancellable(lambda stop: make_artifacts(intent.request, outcomes, deps.database, stop))
    if made.charts or made.diagrams:
        trace.emit(ArtifactsReady(made.charts, made.diagrams))
    assessed = await asyncio.to_thread(lambda: [(each, assess(each, deps)) for each in done])
    cited = await asyncio.to_thread(lambda: {note.id: note for each in done for note in notes_used(each, deps)})
    prose, doubts = await _prose(intent, done, made, deps, outside)
    warnings = [
        *dict.fromkeys(warning for each in done for warning in each.result.warnings),
        *doubts,
        *outside.warnings,
    ]
    weakest = min(
        (confidence for _, confidence in assessed), key=lambda each: each.score, default=Confidence(1, [], True)
    )
    gaps = zip(made.verification.missing, made.verification.reasons, strict=True)
    lines = [
        *([prose] if prose else (_told(each, made, simply=intent.route == "explain") for each in done)),
        *(["Personal data is masked."] if any(warning.code == "masked" for warning in warnings) else []),
        *made.remarks,
        *(f"Missing: {name.rstrip('?.')}. {reason}" for name, reason in gaps),
    ]
    answer = Answer(
        question=intent.question,
        status="answered" if made.verification.ok else "partial",
        text="\n".join(lines),
        origin=min((each.plan.origin for each in done), key=_LEAST_PROVEN_FIRST.index, default="schema"),
        model=next((each.plan.model for each in done if each.plan.model), None),
        matched="; ".join(each.plan.match.note.text for each in done if each.plan.match) or None,
        results=[each.result for each in done],
        charts=made.charts,
        diagrams=made.diagrams,
        findings=made.findings,
        verification=made.verification,
        sources=outside.pages,
        confidence=weakest.score if made.verification.ok else min(weakest.score, 0.7),
        confidence_reasons=weakest.reasons + ["Part of what was asked for is missing."] * (not made.verification.ok),
        warnings=warnings,
        notes_used=list(cited.values()),
        usage=outside.usage,
    )
    return Insight(answer, assessed)


def _told(done: Done, made: Artifacts, *, simply: bool) -> str:
    """The answer to one query in words, written by code."""
    result, question = done.result, done.grounding.question
    asked = made.told.get(result.title, [])
    own = asked or [finding for finding in made.findings if finding.column in result.columns]
    trend = [finding for finding in own if finding.kind == "trend"] if len(result.columns) == 2 else []
    text = " ".join(finding.text for finding in asked or trend) or summarize(question, result)
    text = summarize_simply(own) or text if simply else text
    return f"{result.title.rstrip('?.')}: {text}" if result.title else text


async def _prose(
    intent: Intent, done: Sequence[Done], made: Artifacts, deps: Deps, outside: Outside
) -> tuple[str | None, list[AnswerWarning]]:
    """The model's wording, or None where code should write it. A stored query is answered with no model at all."""
    results, simply = [each.result for each in done], intent.route == "explain"
    is_wanted = simply or any(each.plan.origin == "model" for each in done)
    if not (is_wanted and deps.model and deps.has_large_model and deps.send_rows and any(r.rows for r in results)):
        return None, []
    question = intent.standalone if intent.history else intent.request.text
    try:
        text = whole_text(await outside.ask(deps.model, prose_prompt(question, results, made.findings, simply=simply)))
    except RecallError as error:
        # The rows are in hand, and are worth more than the wording.
        return None, [AnswerWarning("prose_replaced", f"The wording was built from the rows. {error.message}")]
    if holds_sql(text):
        return None, []
    named = (value.value for each in done for value in named_values(f"- {text}", each.grounding.profiles))
    if untraced(text, f"{question} {intent.question}", results, made.findings, [v for v in named if not v.islower()]):
        message = "The wording was built from the rows, because the model's own had a number or a name that they lack."
        return None, [AnswerWarning("prose_replaced", message)]
    return text, []
