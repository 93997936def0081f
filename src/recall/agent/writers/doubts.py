"""Signs that a query which ran is still not the answer."""

from recall.agent.deps import Deps
from recall.agent.writers.plans import Plan
from recall.core.grounding import Grounding
from recall.core.metrics import Meaning
from recall.core.parts import JOINED
from recall.core.payloads import QueryPayload
from recall.core.queries import AnswerWarning, Result
from recall.core.words import fold
from recall.memory.restating import is_checked
from recall.semantic.staleness import standing
from recall.sql.facts import query_facts


def found_nothing(result: Result) -> bool:
    return all(cell is None for row in result.rows for cell in row) or (result.rows == [(0,)] and "'" in result.sql)


def unused_values(sql: str, grounding: Grounding) -> list[str]:
    """Stored values that the question names, in tables that the query reads, and that the query leaves out."""
    if any("flow" in part.diagrams for part in grounding.intent.parts):  # It names states, and filters by none.
        return []
    facts = query_facts(sql, grounding.schema)
    written, asked = fold(" ".join((*facts.strings, *facts.names))), fold(grounding.question)
    named = dict.fromkeys(value.value for value in grounding.values if value.table in facts.tables)
    return [value for value in named if fold(value) in asked and fold(value) not in written]


def compared_with_metrics(
    plan: Plan, grounding: Grounding, deps: Deps
) -> tuple[tuple[Meaning, ...], list[AnswerWarning]]:
    """The metrics that the query computes, and a warning for each whose definition it does not follow."""
    if plan.database == JOINED or not (catalog := deps.catalog()).fingerprint:
        return (), []
    if plan.metric_query:
        return tuple(filter(None, map(catalog.meaning, plan.metric_query.metrics))), []
    if plan.match and is_checked(plan.match.note, catalog):
        stored = plan.match.note.payload_as(QueryPayload)
        basis, faults = stored.basis, stored.disagreements
    else:
        found = standing(grounding.task or plan.question or grounding.question, plan.sql, (), catalog)
        basis, faults = found.basis, found.faults
    return basis, [AnswerWarning("metric_differs", fault) for fault in faults]
