"""Step 7: statistics, charts and diagrams, then the answer in words, checked against the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recall.agent.answer.artifacts import Artifacts, make_artifacts
from recall.agent.answer.confidence import Confidence, assess, other_readings
from recall.agent.answer.without_query import answer_without_query
from recall.agent.answer.wording import word_answer
from recall.agent.deps import Deps
from recall.agent.intent.offers import notes_behind, with_offer
from recall.agent.retrieval.citations import cited_notes
from recall.agent.retrieval.search import WRITTEN_KINDS
from recall.agent.retrieval.standing import standing_notes
from recall.agent.runner import Done, Missed, Outcome
from recall.agent.trace import Trace
from recall.agent.writers.order import Writers
from recall.agent.writers.plans import NoPlan
from recall.core.answers import Answer, Origin, confidence_band
from recall.core.errors import RecallError
from recall.core.events import ArtifactsReady
from recall.core.findings import Verification
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Cancellation
from recall.core.threads import cancellable
from recall.core.turns import Correction
from recall.core.words import fold
from recall.memory.search import current_version
from recall.semantic.compiled import Compiled

# An answer is as unproven as the least proven of its queries.
_LEAST_PROVEN_FIRST: tuple[Origin, ...] = ("model", "cache", "edited", "schema", "metric", "verified")


@dataclass(frozen=True)
class Conclusion:
    """How a message was answered."""

    answer: Answer
    intent: Intent
    assessed: Sequence[tuple[Done, Confidence]] = ()
    proposal: Correction | None = None
    """A correction that waits for a yes."""
    prose: str = ""
    """The part of the answer's text that a model wrote."""

    def report(self) -> tuple[str, Mapping[str, Any]]:
        answer = self.answer
        data = {"confidence": answer.confidence, "reasons": answer.confidence_reasons}
        band = confidence_band(answer.confidence)
        return f"Checked, with {band} confidence", data | {"verification": answer.verification}


async def format_insight(intent: Intent, outcomes: Sequence[Outcome], writers: Writers, trace: Trace) -> Conclusion:
    done = [outcome for outcome in outcomes if isinstance(outcome, Done)]

    def prepare(stop: Cancellation) -> tuple[Artifacts, list[tuple[Done, Confidence]], dict[str, Note]]:
        made = make_artifacts(intent, outcomes, writers.deps.database, stop)
        return made, [(each, assess(each)) for each in done], {n.id: n for each in done for n in _notes_used(each)}

    made, assessed, cited = await cancellable(prepare)
    if made.charts or made.diagrams:
        trace.emit(ArtifactsReady(made.charts, made.diagrams))
    wording = await word_answer(intent, made, cited.values(), writers)
    of_rows = dict.fromkeys(warning for each in done for warning in each.result.warnings)
    warnings = [*of_rows, *wording.warnings, *other_readings(done), *writers.web.warnings]
    weakest = min((each for _, each in assessed), key=lambda each: each.score, default=Confidence(1, [], True))
    gaps = zip(made.verification.missing, made.verification.reasons, strict=True)
    lines = [
        *wording.lines,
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
        results=made.results,
        charts=made.charts,
        diagrams=made.diagrams,
        findings=made.findings,
        verification=made.verification,
        sources=writers.web.pages,
        confidence=weakest.score if made.verification.ok else min(weakest.score, 0.7),
        confidence_reasons=weakest.reasons + ["Part of what was asked for is missing."] * (not made.verification.ok),
        warnings=warnings,
        notes_used=list(cited.values()),
    )
    return Conclusion(answer, intent, assessed, prose=wording.prose)


def without_rows(grounding: Grounding, outcomes: Sequence[Outcome], writers: Writers) -> Conclusion:
    """Raises the error that the first query was missed for, if it was an error."""
    intent, cause = grounding.intent, next(each.cause for each in outcomes if isinstance(each, Missed))
    if isinstance(cause, RecallError):
        raise cause
    if cause.intent and (answer := answer_without_query(grounding, writers.deps)):
        return Conclusion(answer, intent)
    answer = replace(without_plan(intent, cause).answer, warnings=writers.web.warnings)
    # With no model to read it, a message that is no question may be a correction of the answer before.
    may_correct = cause.status == "needs_model" and not fold(intent.question).endswith("?")
    return Conclusion(with_offer(answer, notes_behind(intent.chat, writers.deps)) if may_correct else answer, intent)


def without_plan(intent: Intent, cause: NoPlan) -> Conclusion:
    answer = Answer(
        question=intent.question,
        status=cause.status,
        text=cause.text,
        model=cause.model,
        suggestions=list(cause.suggestions),
        verification=Verification([], ["answer"], [cause.text]),
    )
    return Conclusion(answer, intent)


def with_outages(answer: Answer, deps: Deps) -> Answer:
    """The question may have been meant for a database that is down, unless a person has tied it to another."""
    down = [] if answer.origin in ("verified", "metric") else deps.every
    said = (f"The database {each.name} was left out. {each.failure.message}" for each in down if each.failure)
    return replace(answer, warnings=[*answer.warnings, *(AnswerWarning("database_down", text) for text in said)])


def _notes_used(done: Done) -> list[Note]:
    plan, grounding, deps = done.plan, done.grounding, done.deps
    if plan.origin == "model":
        # A turn keeps only its first database's definitions, so a correction finds the others' by their notes.
        totals = (
            deps.catalog().total(n) for each in done.basis if deps.others and (n := deps.catalog().find(each.metric))
        )
        defining = (note for total in totals if isinstance(total, Compiled) for note in total.notes)
        return [*cited_notes(grounding, plan.sql, plan.relied_on), *defining]
    if plan.compiled:
        return list(plan.compiled.notes)
    if plan.match is None:  # Code read no note. It built on the answer before, if on anything.
        return deps.store.get(grounding.intent.follows.cites) if grounding.intent.follows else []
    stored = plan.match.note
    behind = (current_version(deps.store, note) for note in deps.store.get(stored.cites))
    named = (n for n in standing_notes(WRITTEN_KINDS, deps).named_in(stored.text) if n.kind in ("rule", "metric"))
    computed = filter(None, (deps.catalog().find(each.metric) for each in done.basis))
    used = (*([stored] if plan.origin == "verified" else []), *behind, *named, *computed)
    return list({note.id: note for note in used if note.status == "active"}.values())
