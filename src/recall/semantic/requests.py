"""Checks what a caller gave as a request for metrics."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, get_args

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.metrics import METRIC_TIME, ChangeQuery, Claim, MetricQuery
from recall.core.periods import DAY, read_period
from recall.semantic.expressions import bad_metric, read_date
from recall.semantic.spans import Span, within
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


def change_query(given: Mapping[str, Any], dialect: Dialect) -> ChangeQuery:
    """From a model's JSON. Raises `bad_metric`."""
    period, baseline = (read_period(str(given.get(key) or "")) for key in ("period", "compared_with"))
    if period is None or (given.get("compared_with") and baseline is None):
        raise bad_metric("The period cannot be read.", "Write it as 2026, 2026-Q1, 2026-01, 2026-W05 or 2026-01-31.")
    baseline = baseline or period.shifted(-1)
    if baseline.unit != period.unit or baseline >= period:
        raise bad_metric(f"{period} cannot be compared with {baseline}.", f"Compare it with an earlier {period.unit}.")
    query = metric_query(given.get("metric") or (), (), None, None, given.get("where"), dialect)
    claim: Claim = next((each for each in get_args(Claim) if each == given.get("claim")), "changed")
    return ChangeQuery(query.metrics[0], period, baseline, claim, query.where)


def over_spans(change: ChangeQuery, spans: Sequence[Span], group_by: Sequence[str], dialect: Dialect) -> MetricQuery:
    """The change's metric, on these days alone."""
    joined: list[Span] = []
    for first, last in sorted(set(spans)):
        joined += [(joined.pop()[0] if joined and joined[-1][1] + DAY >= first else first, last)]
    gaps = (within(f"{METRIC_TIME}__day", joined, dialect),) if joined[1:] else ()
    start, end = joined[0][0].isoformat(), joined[-1][1].isoformat()
    return MetricQuery((change.metric,), tuple(group_by), start, end, (*change.where, *gaps))


def totals_query(change: ChangeQuery, dialect: Dialect) -> MetricQuery:
    """For its period, its baseline, and its period a year earlier."""
    spans = [(each.first, each.last) for each in (change.period, change.baseline, change.period.year_earlier)]
    return over_spans(change, spans, [f"{METRIC_TIME}__{change.period.unit}"], dialect)
