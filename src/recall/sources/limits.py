"""How every source keeps a query within its limits."""

from collections.abc import Sequence

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.core.queries import CheckedQuery, Limits
from recall.core.schema import Column, Table

CATALOG_LIMITS = Limits(rows=0, seconds=60, cost=0)
SAMPLED_CHARACTERS = 300
# PostgreSQL's price for handling one row, so that one max_cost setting suits every engine.
_ROW_COST = 0.01


def sample_sql(table: Table, columns: Sequence[Column], limits: Limits, dialect: Dialect, cast: str = "CAST") -> str:
    texts = (f"{cast}({dialect.quote_name(column.name)} AS {dialect.text_type})" for column in columns)
    outputs = ", ".join(f"substr({text}, 1, {SAMPLED_CHARACTERS})" for text in texts)
    return f"SELECT {outputs} FROM {table.qualified_name(dialect)} LIMIT {limits.rows}"


def cost_of(rows_visited: float, query: CheckedQuery) -> float:
    return round(_ROW_COST * (rows_visited if query.stops_after is None else min(rows_visited, query.stops_after)), 2)


def check_cost(cost: float, limits: Limits) -> None:
    if cost > limits.cost:
        message = f"The query was not run: its estimated cost is {cost:,.0f}, and the limit is {limits.cost:,.0f}."
        hint = "Give every join a condition, add a filter or a LIMIT, or raise the max_cost setting."
        raise RecallError("too_expensive", message, hint)


def too_many_bytes(limits: Limits) -> RecallError:
    message = f"The query was stopped: it would read more than {limits.bytes:,} bytes."
    hint = "Filter on the table's partitions, select fewer columns, or raise the max_bytes_billed setting."
    return RecallError("too_expensive", message, hint)
