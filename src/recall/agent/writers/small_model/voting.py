"""Several queries for one question vote with their rows, each by how likely the model found it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall.agent.writers.doubts import found_nothing, unused_values
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.queries import Cancellation, Result
from recall.database.execution import run_checked
from recall.database.guarded import Database
from recall.insight.agreement import agree
from recall.sql.autofix.run import Fixed

_DOUBTED = 0.1


@dataclass(frozen=True)
class Candidate:
    query: Fixed
    weight: float
    result: Result | None = None
    """None if it was not run, or failed."""


def tried(query: Fixed, likelihood: float, grounding: Grounding, database: Database, stop: Cancellation) -> Candidate:
    """One that fails or breaks a rule has no vote, and each doubt leaves it a tenth."""
    try:
        ran = run_checked(query.sql, database, grounding.rules, stop, must_comply=True)
    except RecallError:
        stop.check()
        return Candidate(query, 0)
    doubts = found_nothing(ran.result) + len(unused_values(query.sql, grounding)) + len(ran.lints)
    # Code will put in the stored spelling, and then the query may well find something.
    doubts *= not any(lint.fix for lint in ran.lints)
    return Candidate(query, likelihood * _DOUBTED**doubts, ran.result)


def winners(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that give the answer with the most weight, the heaviest first. If all fail, the first."""
    groups = ([other for other in candidates if other is each or _agree(each, other)] for each in candidates)
    return sorted(max(groups, key=weight_of), key=lambda each: -each.weight)


def weight_of(group: Sequence[Candidate]) -> float:
    return sum(each.weight for each in group)


def _agree(one: Candidate, other: Candidate) -> bool:
    if not (one.result and other.result) or len(one.result.columns) != len(other.result.columns):
        return False
    return agree(one.result, other.result)
