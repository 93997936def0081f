"""How every source keeps a query within its limits."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from recall.core.dialect import Dialect
from recall.core.errors import QueryMemoryError, RecallError, TooManyBytesError
from recall.core.queries import CheckedQuery, Limits, Priority, Row
from recall.core.scanning import current_scans
from recall.core.schema import Column, Table

CATALOG_LIMITS = Limits(rows=0, seconds=60, cost=0, priority=Priority.CATALOG)
_TEXT, _LISTS = (str, bytes), (list, tuple)
_SMALL = frozenset({int, float, bool, type(None), Decimal, date, datetime})
SAMPLED_CHARACTERS = 300
WAREHOUSE_SAMPLE_SECONDS = 10
"""A warehouse may have to wake first, and masks go by the sample."""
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


def first_rows(found: Iterable[Iterable[Any]], limits: Limits) -> list[Row]:
    """Up to one more than the limit. Give it a cursor that streams, so that no more is read once they are too large."""
    rows, total, largest = [], 0, limits.cell_bytes
    for row in map(tuple, islice(found, limits.rows + 1)):
        total += (size := _size(row))
        if total > limits.result_bytes or (size > largest and max(map(_size, row)) > largest):
            raise too_large(limits)
        rows.append(row)
    return rows


def _size(value: object) -> int:
    if isinstance(value, _TEXT):
        return len(value)
    if isinstance(value, _LISTS):
        return sum([8 if type(item) in _SMALL else _size(item) for item in value])
    return _size([*value.items()]) if isinstance(value, dict) else 8


def too_large(limits: Limits) -> RecallError:
    message = (
        f"The query was stopped: a result may have {limits.result_bytes:,} bytes, and one value {limits.cell_bytes:,}."
    )
    hint = "Select fewer rows or shorter values, or raise the max_result_bytes setting."
    return RecallError("too_expensive", message, hint)


def out_of_memory() -> RecallError:
    hint = "Have it build, sort or join less, or raise the max_query_memory setting."
    return QueryMemoryError("too_expensive", "The query was stopped: it needs more memory than it may use.", hint)


def reserve_bytes(source: object, estimate: int, limits: Limits) -> int:
    """Counts a query against its request's cap, and gives what it may read: at least 1, since 0 means no limit."""
    spent = current_scans().add(source, estimate)
    if estimate and spent + estimate > limits.bytes:
        current_scans().add(source, -estimate)
        earlier = f" Earlier queries for this request have read {spent:,}." if spent else ""
        raise _over_the_cap(f"not run: it would read {estimate:,} bytes, and the limit is {limits.bytes:,}.{earlier}")
    return max(limits.bytes - spent, 1)


def too_many_bytes(limits: Limits) -> RecallError:
    return _over_the_cap(f"stopped: its request would read more than {limits.bytes:,} bytes.")


def _over_the_cap(what: str) -> RecallError:
    hint = "Filter on the table's partitions, select fewer columns, or raise the max_bytes_billed setting."
    return TooManyBytesError("too_expensive", f"The query was {what}", hint)
