"""Several queries for one question vote with their rows, each by how likely the model found it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall.agent.writers.attempts import is_repairable
from recall.agent.writers.doubts import found_nothing, unused_values
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.queries import Cancellation, Result
from recall.database.execution import run_checked
from recall.database.guarded import Database
from recall.insight.agreement import agree
from recall.sql.autofix.run import Fixed

_DOUBTED = 0.1
_EMPTY = 0.5  # Finding nothing may be the true answer.


@dataclass(frozen=True)
class Candidate:
    query: Fixed
    weight: float
    result: Result | None = None
    """None if it was not run, or failed."""


def tried(query: Fixed, likelihood: float, grounding: Grounding, database: Database, stop: Cancellation) -> Candidate:
    """One that fails or breaks a rule has no vote. A fault that no other query may get round is raised."""
    try:
        ran = run_checked(query.sql, database, grounding.rules, stop, must_comply=True)
    except RecallError as error:
        if not is_repairable(error):
            raise
        return Candidate(query, 0)
    if any(lint.fix for lint in ran.lints):  # Code will fix it, and then it may well find something.
        return Candidate(query, likelihood, ran.result)
    doubts = len(unused_values(query.sql, grounding)) + len(ran.lints)
    return Candidate(query, likelihood * _DOUBTED**doubts * (_EMPTY if found_nothing(ran.result) else 1), ran.result)


def winners(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that give the answer with the most weight, the heaviest first. If all fail, the first."""
    groups = ([other for other in candidates if other is each or _agree(each, other)] for each in candidates)
    return sorted(max(groups, key=weight_of), key=lambda each: -each.weight)


def weight_of(group: Sequence[Candidate]) -> float:
    return sum(each.weight for each in group)


def _agree(one: Candidate, other: Candidate) -> bool:
    if not (one.result and other.result) or len(one.result.columns) != len(other.result.columns):
        return False
    # Masked cells look alike, whatever they hide.
    return agree(one.result, other.result) and all(each.code != "masked" for each in one.result.warnings)
