"""What a query is sorted by."""

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.sql.parse import parse


def with_sort_keys(sql: str, dialect: Dialect) -> tuple[str, list[int]]:
    """A query with the same rows, that also gives what they are sorted by; and the places of that in each row."""
    tree = parse(sql, dialect).tree.copy()
    order = tree.args.get("order")
    if not (order and isinstance(tree, exp.Query)):
        return sql, []
    places = [_place(key.this, tree) for key in order.expressions]
    hidden = [key.this.copy() for key, place in zip(order.expressions, places, strict=True) if place is None]
    shown = [place for place in places if place is not None]
    if not hidden:
        return sql, shown
    return tree.select(*hidden).sql(dialect.name), [*shown, *range(-len(hidden), 0)]


def _place(key: exp.Expr, query: exp.Query) -> int | None:
    if key.is_int:
        return int(key.name) - 1
    for place, output in enumerate(() if query.is_star else query.selects):
        is_named = isinstance(key, exp.Column) and not key.table and key.name.lower() == output.alias_or_name.lower()
        if is_named or key == output.unalias():
            return place
    return None
