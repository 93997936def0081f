"""Checks what a caller gave as a request for metrics."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.metrics import MetricQuery
from recall.semantic.expressions import bad_metric, read_date
from recall.sql.keywords import spelled

MOST_NAMES = 50
Names = str | Sequence[str]
Where = Names | Mapping[str, object]


def metric_query(
    names: Names,
    group_by: Names,
    start: str | date | None,
    end: str | date | None,
    where: Where | None,
    dialect: Dialect,
) -> MetricQuery:
    """Raises `bad_metric`."""
    if isinstance(where, Mapping):
        where = [equality(name, value, dialect) for name, value in where.items()]
    first, last = (
        read_date(str(day)[:10] if isinstance(day, date) else str(day)).isoformat() if day else ""
        for day in (start, end)
    )
    query = MetricQuery(
        _texts(names, "metrics"), _texts(group_by, "dimensions"), first, last, _texts(where, "conditions")
    )
    if not query.metrics:
        raise bad_metric("No metric is named.", "`recall metrics` lists them.")
    if last and first > last:
        raise bad_metric(f"The start, {first}, is after the end, {last}.", "Swap them.")
    return query


def _texts(given: Names | None, what: str) -> tuple[str, ...]:
    texts: list[Any] = list(given) if isinstance(given, list | tuple | set) else [given] if given else []
    if len(texts) > MOST_NAMES or not all(isinstance(text, str) for text in texts):
        raise bad_metric(f"The {what} cannot be used.", f"Give a list of up to {MOST_NAMES} texts.")
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


def equality(name: str, value: object, dialect: Dialect) -> str:
    values = list(value) if isinstance(value, list | tuple | set) else [value]
    if not values or not all(each is None or isinstance(each, str | int | float | date) for each in values):
        raise bad_metric(f"The value for {name[:200]} cannot be used.", "Give a text, a number, or a list of them.")

    def literal(each: object) -> str:
        if isinstance(each, date):
            return dialect.date_literal.format(each)
        return dialect.quoted(each) if isinstance(each, str) else exp.convert(each).sql(dialect.name)

    column, known = spelled(name, dialect), [literal(each) for each in values if each is not None]
    tests = [f"{column} = {known[0]}" if len(known) == 1 else f"{column} IN ({', '.join(known)})"] if known else []
    return " OR ".join([*tests, *[f"{column} IS NULL"] * (None in values)])
