"""SQL that finds which days a result's periods cover, and that gives the same result over fewer days."""

from collections.abc import Iterator, Sequence
from datetime import date

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.periods import DAY
from recall.semantic.outputs import Followed, Origin, Value
from recall.sql.composing import all_of

Span = tuple[date, date]
"""Its first and its last day."""


def within(time: str, spans: Sequence[Span], dialect: Dialect) -> str:
    literal = dialect.date_literal.format
    return " OR ".join(f"{time} >= {literal(first)} AND {time} < {literal(last + DAY)}" for first, last in spans)


def days_queries(followed: Followed, column: int, span: Span, dialect: Dialect) -> Iterator[str]:
    """For each table behind a column of periods, the days on which it has rows.

    Each day comes with 1 if the query takes all of its rows, and with 1 if it takes any. Only the query's conditions on
    that time count: a product that stopped selling does not make a month partial.
    """
    for origin, value in _times_behind(followed, column).items():
        time = _instant(origin, value, dialect)
        bounds = (
            each.written.sql(dialect.name) for each in followed.bounds if each.written and each.origins == {origin}
        )
        is_taken = f"CASE WHEN {all_of(list(dict.fromkeys(bounds))) or '1 = 1'} THEN 1 ELSE 0 END"
        table = exp.Table(
            **{
                key: origin.node.args[key].copy()
                for key in ("this", "db", "catalog", "alias")
                if origin.node.args.get(key)
            }
        )
        day = dialect.period_starts["day"].format(time)
        rows = f"{table.sql(dialect.name)} WHERE {within(time, [span], dialect)}"
        yield f"SELECT {day}, min({is_taken}), max({is_taken}) FROM {rows} GROUP BY 1"


def _times_behind(followed: Followed, column: int) -> dict[Origin, Value]:
    """Where the periods are a calendar's, the times of the totals that are joined to it."""
    own = followed.values[column]
    grouped = [value for times in followed.groupings for value in times if value.output.grain == own.output.grain]
    is_calendar = own.origins and all(own.origins.isdisjoint(value.origins) for value in grouped)
    values = grouped if is_calendar and grouped else [own]
    return {origin: value for value in values if value.written for origin in value.origins}


def only_on(followed: Followed, spans: Sequence[Span], dialect: Dialect) -> str:
    """The query, reading only the rows of these days. Empty if some of its totals would not be cut to them."""
    timed = [[value for value in times if value.output.kind == "time"] for times in followed.groupings]
    if not timed or any(len({origin for value in times for origin in value.origins}) != 1 for times in timed):
        return ""
    tree = followed.tree.copy()
    tables = zip(followed.tree.find_all(exp.Table), tree.find_all(exp.Table), strict=True)
    copies = {id(original): copied for original, copied in tables}
    for origin, value in {origin: times[0] for times in timed for origin in times[0].origins}.items():
        holder = copies[id(origin.node)].parent_select
        # A calendar that is outer-joined to the rows may stand for whole periods.
        if holder is None or any(join.side and not _is_by_key(join, origin) for join in holder.args.get("joins") or ()):
            return ""
        holder.where(exp.Paren(this=exp.Var(this=within(_instant(origin, value, dialect), spans, dialect))), copy=False)
    return tree.sql(dialect.name)


def _is_by_key(join: exp.Join, origin: Origin) -> bool:
    named = {each.name.lower() for each in join.find_all(exp.Identifier)}
    return origin.column.name.lower() not in named


def _instant(origin: Origin, value: Value, dialect: Dialect) -> str:
    """The stored time, in the zone that the query puts it in."""
    zoned = value.written.find(exp.AtTimeZone) if value.written and len(value.origins) == 1 else None
    if zoned and not zoned.find(exp.TimestampTrunc, exp.DateTrunc):
        return f"({zoned.sql(dialect.name)})"
    return f"{(origin.node.args.get('alias') or origin.node).this.sql(dialect.name)}.{origin.column.sql_name}"
