"""Signs that a query which ran is still not the answer."""

from recall.core.grounding import Grounding
from recall.core.queries import Result
from recall.core.words import fold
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
