"""Keys that two databases write differently, so that a join between their results drops rows."""

from collections.abc import Iterator

from sqlglot import exp

from recall.core.dialect import quoted
from recall.sql.lints.base import Lint, Linted
from recall.sql.names import TableUse

_MOST_LISTED = 3
_Key = tuple[TableUse, exp.Expr]
_ADVICE = (
    "If they are the same things written differently, give both the same spelling, letter case and type. "
    "If they truly differ, repeat the query."
)


def unmatched_keys(query: Linted) -> Iterator[Lint]:
    """One side often has more than the other. When each has keys that the other lacks, they may be the same keys."""
    for left, right in _keys(query):
        if (own := _without_match(left, right, query)) and (others := _without_match(right, left, query)):
            sides = f"{left[0].table.name} has {own}, and {right[0].table.name} has {others}"
            yield Lint("unmatched_keys", f"Some rows found no match in the join: {sides}.", _ADVICE)


def _keys(query: Linted) -> Iterator[tuple[_Key, _Key]]:
    for join in query.statement.find_all(exp.Join):
        near = [use for use in query.uses if use.node.parent_select is join.parent_select]
        for name in join.args.get("using") or ():
            holders, column = [use for use in near if use.table.column(name.name)], exp.column(name.name, quoted=True)
            joined = [use for use in holders if use.node is join.this]
            if joined and (first := next((use for use in holders if use not in joined), None)):
                yield (first, column), (joined[0], column)
    for test in query.statement.find_all(exp.EQ):
        left, right = (_key(side, query) for side in (test.this, test.expression))
        if left and right and left[0] is not right[0]:
            yield left, right


def _key(side: exp.Expr, query: Linted) -> _Key | None:
    owners = [found and found[0] for found in map(query.column, side.find_all(exp.Column))]
    is_plain = not side.find(exp.AggFunc, exp.Window, exp.Query)
    return (owners[0], side) if is_plain and owners and owners[0] and len(set(owners)) == 1 else None


def _without_match(key: _Key, other: _Key, query: Linted) -> str:
    quote = query.schema.sql_dialect.quote_name
    own, others = (
        f"(SELECT DISTINCT {query.text(value)} AS k FROM {use.table.sql_name} AS {quote(use.alias)})"
        for use, value in (key, other)
    )
    unmatched = f"FROM {own} AS a WHERE a.k IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {others} AS b WHERE a.k = b.k)"
    values = query.probe.values(f"SELECT a.k {unmatched} ORDER BY 1 LIMIT {_MOST_LISTED + 1}") or ()
    listed = ", ".join(quoted(str(value)[:80]) for value in values[:_MOST_LISTED])
    return listed + " and more" * (len(values) > _MOST_LISTED)
