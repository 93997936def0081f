"""How far an answer can be trusted, worked out from the evidence for it and the doubts about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from recall.agent.answer.evidence import evidence_for
from recall.agent.deps import Deps
from recall.agent.runner import Done
from recall.agent.writers.attempts import FailedAttempt, absent_subjects
from recall.agent.writers.doubts import found_nothing, unused_values
from recall.core.errors import LintCode
from recall.core.grounding import Grounding
from recall.core.queries import AnswerWarning, Result
from recall.prompts.replies import is_write
from recall.prompts.schema import one_line
from recall.sql.facts import query_facts

Doubt = tuple[float, str]
"""What it takes off the score, and why."""

_MISLEADING = ("rule_violated", *get_args(LintCode))
_MOST_UNVERIFIED = 0.9
_FOUND_NOTHING: Doubt = (0.2, "It found nothing, which often means that a filter is wrong.")


@dataclass(frozen=True)
class Confidence:
    score: float
    reasons: list[str]
    passed_every_check: bool


def assess(done: Done) -> Confidence:
    grounding, plan, result, failures = done.grounding, done.plan, done.result, done.failures
    deps, doubts = done.deps, _result_doubts(result)
    if plan.origin == "verified":
        # A person vouched for the query, so finding nothing is an answer.
        doubts = [doubt for doubt in doubts if doubt is not _FOUND_NOTHING]
        behind = deps.store.get(plan.match.note.cites) if plan.match else []
        doubts += [(0.25, f'It rests on "{n.topic}", which a newer note disputes.') for n in behind if n.disputed_by]
    elif plan.origin == "metric" and not plan.model:
        doubts = [doubt for doubt in doubts if doubt is not _FOUND_NOTHING]
    elif plan.origin == "model":
        doubts += [(0.3, warning.message) for warning in result.warnings if warning.code == "metric_differs"]
        doubts += _query_doubts(grounding, result.sql, failures, deps)
        doubts += [(0.1, each.message) for each in other_readings([done])[:1]]
    evidence = evidence_for(done, is_doubted=bool(doubts)) if plan.origin == "model" else []
    score = plan.confidence + sum(weight for weight, _ in evidence) - sum(weight for weight, _ in doubts)
    score = min(score, _MOST_UNVERIFIED) if evidence else score
    reasons = [*plan.reasons, *(reason for _, reason in (*evidence, *doubts))]
    return Confidence(round(max(score, 0.05), 2), reasons, not doubts)


def other_readings(done: Sequence[Done]) -> list[AnswerWarning]:
    readings = (rival.reading for each in done for rival, agrees in each.rivals if rival.reading and not agrees)
    said = (f'The question has another answer if it means "{one_line(reading, 200)}".' for reading in readings)
    return [AnswerWarning("other_reading", message) for message in said]


def _result_doubts(result: Result) -> list[Doubt]:
    doubts = []
    if found_nothing(result):
        doubts.append(_FOUND_NOTHING)
    if result.truncated:
        doubts.append((0.1, "The result was cut off at the row limit."))
    return doubts + [(0.3, warning.message) for warning in result.warnings if warning.code in _MISLEADING]


def _query_doubts(grounding: Grounding, sql: str, failures: Sequence[FailedAttempt], deps: Deps) -> list[Doubt]:
    doubts = []
    if not query_facts(sql, grounding.schema).tables:
        doubts.append((0.3, "It reads no table."))
    for value in unused_values(sql, grounding):
        doubts.append((0.15, f"The question mentions {value!r}, and the query does not."))
    for name in absent_subjects(failures, grounding.question, grounding.schema)[:1]:
        doubts.append((0.15, f"The database has nothing called {name!r}, so the query uses something in its place."))
    if any(is_write(failure.sql) for failure in failures):
        doubts.append((0.3, "The model first tried to change data. Recall only reads, and nothing was changed."))
    rejected = deps.notes.rejections(grounding.question, sql)
    doubts += [(0.5, note.status_reason or "A person retired this query.") for note in rejected[:1]]
    return doubts
