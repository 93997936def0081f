"""A sum or an average over rows that a join has repeated."""

from collections import defaultdict
from collections.abc import Iterator

from sqlglot import exp

from recall.sql.lints.base import Lint, Linted
from recall.sql.logic import conjuncts
from recall.sql.names import TableUse, find_cte

_Columns = dict[TableUse, set[str]]
_Link = tuple[TableUse, TableUse]


def fan_out(query: Linted) -> Iterator[Lint]:
    for total in query.statement.find_all(exp.Sum, exp.Avg):
        summed = [node for node in total.find_all(exp.Column) if not _only_chooses(node, total)]
        select, summed = _through_subquery(total.parent_select, summed, query)
        if select is None or not select.args.get("joins") or isinstance(total.this, exp.Distinct):
            continue
        found = [query.column(node) for node in summed]
        # quantity * price is summed once for each row of the finer of its two tables.
        owners = list(dict.fromkeys(each[0] for each in found if each))
        is_sum = isinstance(total, exp.Sum)
        repeaters = [_repeater(owner, select, query, is_sum=is_sum) for owner in owners] if all(found) else []
        if repeaters and all(repeaters) and (repeater := repeaters[0]) and _may_repeat(owners[0], select, query):
            table, other = owners[0].table.sql_name, repeater
            advice = f"Sum a column of {other}, or aggregate {other} in a subquery before the join, or use EXISTS."
            message = f"{query.text(total)} counts a row of {table} once for each row of {other} that it is joined to."
            yield Lint("fan_out", message, advice)


def _may_repeat(owner: TableUse, select: exp.Select, query: Linted) -> bool:
    """A filter or a range may leave one row of the many, as `ended IS NULL` does, so the join itself is tried."""
    table, quote = owner.table, query.schema.sql_dialect.quote_name
    keys = ", ".join(
        f"{quote(owner.alias)}.{quote(name)}" for name in table.primary_key or (c.name for c in table.columns)
    )
    clauses = (
        query.statement.tree.args.get("with_"),
        select.args["from_"],
        *select.args["joins"],
        select.args.get("where"),
    )
    opening, *rest = (query.text(clause) if clause else "" for clause in clauses)
    return query.probe.values(f"{opening} SELECT 1 {' '.join(rest)} GROUP BY {keys} HAVING count(*) > 1 LIMIT 1") != []


def _through_subquery(
    select: exp.Select | None, summed: list[exp.Column], query: Linted
) -> tuple[exp.Select | None, list[exp.Column]]:
    """If the rows come from one subquery that merely passes them on, that subquery and its columns."""
    source = select.args["from_"].this if select and select.args.get("from_") and not select.args.get("joins") else None
    holder = find_cte(source, query.schema.sql_dialect) if isinstance(source, exp.Table) else source
    inner = holder.this if holder else None
    if not isinstance(inner, exp.Select) or inner.args.get("group") or inner.args.get("distinct"):
        return select, summed
    outputs = {
        output.alias_or_name.lower(): output for output in inner.selects if not output.find(exp.AggFunc, exp.Window)
    }
    passed = [outputs.get(column.name.lower()) for column in summed]
    columns = [column for output in passed if output for column in output.find_all(exp.Column)]
    return (inner, columns) if all(passed) else (None, [])


def _only_chooses(column: exp.Column, total: exp.Expr) -> bool:
    """A column in a CASE's condition decides whether a row counts, and adds nothing itself."""
    node: exp.Expr | None = column
    while node is not None and node is not total:
        if isinstance(node, exp.Predicate):
            return True
        node = node.parent
    return False


def _repeater(start: TableUse, select: exp.Select, query: Linted, *, is_sum: bool) -> str:
    """The name of a table or subquery that has several rows for one row of `start`, within one group."""
    links, pinned, grouped = _links(select, query)
    reached = [start]
    for use in reached:
        for other in [second for first, second in links if first is use and second not in reached]:
            keys = {name for first in reached for name in links.get((first, other), ())}
            # A track's length counts once in each playlist. An order's total must not count once for each product.
            referring = {name for key in other.table.foreign_keys for name in key.columns}
            is_link = {column.name for column in other.table.columns} <= referring
            if is_link and any(names for each, names in grouped.items() if each not in reached):
                return ""
            if _repeats(other, keys, keys | pinned[other] | (set() if is_sum else grouped[other]), query):
                return other.table.sql_name
            reached.append(other)
    return next((name for name, probe in _joined_subqueries(reached, select, query) if query.probe.values(probe)), "")


def _joined_subqueries(reached: list[TableUse], select: exp.Select, query: Linted) -> Iterator[tuple[str, str]]:
    """For each that is joined to one of these tables, its name and a query that finds a key which it repeats."""
    clause, grouped = query.statement.tree.args.get("with_"), select.args.get("group")
    for join in select.args["joins"]:
        source, name = join.this, join.this.alias_or_name
        if not join.args.get("on") or any(use.node is source for use in query.uses):
            continue
        pairs = [(e.this, e.expression) for e in conjuncts(join.args["on"]) if isinstance(e, exp.EQ)]
        keys = [
            query.text(near)
            for pair in pairs
            for near, far in (pair, pair[::-1])
            if isinstance(near, exp.Column)
            and near.table == name
            and (found := query.column(far))
            and found[0] in reached
        ]
        groups = [query.text(node) for node in grouped.find_all(exp.Column) if node.table == name] if grouped else []
        if keys:
            reading = (
                f"{query.text(clause) if clause else ''} SELECT 1 FROM {query.text(source)} WHERE {keys[0]} IS NOT NULL"
            )
            yield name, f"{reading} GROUP BY {', '.join([*keys, *groups])} HAVING count(*) > 1 LIMIT 1"


def _links(select: exp.Select, query: Linted) -> tuple[dict[_Link, set[str]], _Columns, _Columns]:
    """For each pair of joined tables, the second's join columns; then those fixed by a filter, and by a group."""
    links: dict[_Link, set[str]] = defaultdict(set)
    pinned: _Columns = defaultdict(set)
    grouped: _Columns = defaultdict(set)
    joins, where = select.args["joins"], select.args.get("where")
    clauses = [*(join.args["on"] for join in joins if join.args.get("on")), *([where.this] if where else [])]
    for equality in (part.unnest() for clause in clauses for part in conjuncts(clause)):
        sides = [equality.this, equality.expression] if isinstance(equality, exp.EQ) else []
        for near, far in zip(sides, sides[::-1], strict=True):
            own, other = query.column(near), query.column(far)
            if own and other and own[0] is not other[0] and other[0].node.parent_select is select:
                links[other[0], own[0]].add(own[1].name)
            elif own:
                pinned[own[0]].add(own[1].name)
    here = [use for use in query.uses if use.node.parent_select is select]
    for name in (identifier.name for join in joins for identifier in join.args.get("using") or ()):
        holders = [(use, column) for use in here if (column := use.table.column(name))]
        for (left, _), (right, column) in ((a, b) for a in holders for b in holders if a is not b):
            links[left, right].add(column.name)
    for key in select.args["group"].expressions if select.args.get("group") else ():
        is_place = key.is_int and 0 < int(key.name) <= len(select.selects)
        if own := query.column(select.selects[int(key.name) - 1].unalias() if is_place else key):
            grouped[own[0]].add(own[1].name)
    return links, pinned, grouped


def _repeats(use: TableUse, joined: set[str], fixed: set[str], query: Linted) -> bool:
    table = use.table
    if table.primary_key and fixed >= set(table.primary_key):
        return False
    names = [column.sql_name for column in table.columns if column.name in fixed]
    present = " AND ".join(f"{name} IS NOT NULL" for name in names)
    repeated = query.probe.values(
        f"SELECT 1 FROM {table.sql_name} WHERE {present} GROUP BY {', '.join(names)} HAVING count(*) > 1 LIMIT 1"
    )
    return any(set(key.columns) == joined for key in table.foreign_keys) if repeated is None else bool(repeated)
