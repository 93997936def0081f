"""How far an answer can be trusted, worked out from what was checked. The model has no say in it."""

from dataclasses import dataclass

from recall.core.grounding import Grounding
from recall.core.queries import Result
from recall.core.words import counted, fold
from recall.sql.facts import query_facts


@dataclass(frozen=True)
class Confidence:
    score: float
    reasons: list[str]
    passed_every_check: bool


def assess(grounding: Grounding, result: Result, repairs: int, *, small_model: bool) -> Confidence:
    if small_model:
        base, origin = 0.5, "A small local model wrote the query, and such a model is often wrong: read the SQL."
    else:
        base, origin = 0.75, "A model wrote the query, and no person has verified it."
    doubts = _doubts(grounding, result)
    if repairs:
        history = (0.08 * repairs, f"It ran after {counted(repairs, 'repair')}.")
    else:
        history = (0.0, "It passed the guard and ran at the first try.")
    score = base - history[0] - sum(weight for weight, _ in doubts)
    return Confidence(round(max(score, 0.05), 2), [origin, history[1], *(reason for _, reason in doubts)], not doubts)


def _doubts(grounding: Grounding, result: Result) -> list[tuple[float, str]]:
    doubts = []
    if all(cell is None for row in result.rows for cell in row):
        doubts.append((0.2, "It found nothing, which often means that a filter is wrong."))
    if result.truncated:
        doubts.append((0.1, "The result was cut off at the row limit."))
    facts = query_facts(result.sql, grounding.schema)
    if not facts.tables:
        doubts.append((0.3, "It reads no table."))
    written = fold(" ".join((*facts.strings, *facts.names)))
    asked = fold(grounding.question)
    for value in dict.fromkeys(value.value for value in grounding.values if value.table in facts.tables):
        if fold(value) in asked and fold(value) not in written:
            doubts.append((0.15, f"The question mentions {value!r}, and the query does not."))
    return doubts
