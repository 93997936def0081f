"""Which of a query's results it is sorted by."""

from sqlglot import exp

from recall.core.schema import Dialect
from recall.sql.parse import parse


def sorted_outputs(sql: str, dialect: Dialect, width: int) -> list[int]:
    """Their places. All of them if it is sorted by something that it does not give, and none if it is not sorted."""
    tree = parse(sql, dialect).tree
    order = tree.args.get("order")
    if not (order and isinstance(tree, exp.Query)):
        return []
    places = [_place(key.this, tree) for key in order.expressions]
    return list(range(width)) if None in places or tree.is_star else [place for place in places if place is not None]


def _place(key: exp.Expr, query: exp.Query) -> int | None:
    if key.is_int:
        return int(key.name) - 1
    for place, output in enumerate(query.selects):
        is_named = isinstance(key, exp.Column) and not key.table and key.name.lower() == output.alias_or_name.lower()
        if is_named or key == output.unalias():
            return place
    return None
