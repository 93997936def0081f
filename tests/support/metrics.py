"""Metrics of the test shop, whose orders are 18, 25.50 (cancelled), 40, 7.25 (shipped) and 17.25."""

from decimal import Decimal

import yaml

from tests.support.projects import write_files

TAKINGS = {
    "name": "takings",
    "definition": "Money from orders that were not cancelled.",
    "table": "orders",
    "formula": "sum(total_amount)",
    "filters": ["status <> 'cancelled'"],
    "time": "created_at",
    "synonyms": ["cash collected"],
}
PLACED = {"name": "placed", "definition": "Any order.", "table": "orders", "formula": "count(*)", "time": "created_at"}
YIELD = {"name": "yield", "definition": "Money for each order.", "formula": "takings / placed"}
METRICS = [TAKINGS, PLACED, YIELD]
DELIVERED = [TAKINGS | {"filters": ["status = 'delivered'"]}, PLACED, YIELD]
ONLY_DELIVERED = "Money from delivered orders. Filters: status = 'delivered'"
TOTAL = "SELECT sum(total_amount) FROM orders WHERE status <> 'cancelled'"


def write_knowledge(metrics=None, queries=None):
    listed = [{"question": question, "sql": sql} for question, sql in (queries or {}).items()]
    write_files(
        {
            "knowledge/business/metrics.yaml": yaml.safe_dump({"metrics": metrics or METRICS}, sort_keys=False),
            "knowledge/queries/queries.yaml": yaml.safe_dump(listed),
        }
    )
    return "knowledge"


def plain(result):
    """Its rows, the same on every engine."""

    def cell(value):
        if isinstance(value, float | Decimal):
            return round(float(value), 4)
        return value.isoformat()[:10] if hasattr(value, "isoformat") else value

    return [tuple(map(cell, row)) for row in result.rows]


def in_review(recall):
    return {note.topic for note in recall.memory.review()}
