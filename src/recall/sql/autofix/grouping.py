"""Aggregates in the wrong clause, without their groups, or left out."""

import re
from collections.abc import Sequence

from sqlglot import exp

from recall.core.words import terms
from recall.sql.autofix.draft import Draft, columns_of

_HOW_MANY = re.compile(r"\s*how many\b", re.IGNORECASE)


def _aggregates(node: exp.Expr | None, select: exp.Select) -> list[exp.AggFunc]:
    found = node.find_all(exp.AggFunc) if node else ()
    return [each for each in found if each.parent_select is select and not each.find_ancestor(exp.Window)]


def aggregates_in_where(select: exp.Select, draft: Draft) -> None:
    if not _aggregates(where := select.args.get("where"), select):
        return
    assert where is not None
    kept = []
    for test in list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]:
        aggregates = _aggregates(test, select)
        if aggregates and all(column.find_ancestor(exp.AggFunc) for column in columns_of(test, select)):
            select.having(test.copy(), copy=False)
            continue
        # `price > avg(price)` compares each row with the whole.
        for aggregate in aggregates:
            whole = exp.Select(expressions=[aggregate.copy()], from_=select.args["from_"].copy())
            whole.set("joins", [join.copy() for join in select.args.get("joins") or ()])
            aggregate.replace(whole.subquery())
        kept.append(test)
    select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
    draft.fixes.append("an aggregate in WHERE")


def missing_groups(select: exp.Select, draft: Draft) -> None:
    group = select.args.get("group")
    aggregates = _aggregates(select, select)
    # SQLite takes a bare column from the row that has the minimum or maximum, and from any row of a group.
    if not aggregates or select.is_star or (group and draft.schema.sql_dialect.allows_ungrouped_columns):
        return
    if not group and all(isinstance(each, exp.Min | exp.Max) for each in aggregates):
        return
    keys = group.expressions if group else []
    if group and not (keys and all(isinstance(key, exp.Column) and draft.holders(key) for key in keys)):
        return
    grouped = [draft.holders(key)[0] for key in keys]
    settled = {name for name, table, column in grouped if table.primary_key == (column.name,)}
    outputs = (
        output.unalias() for output in select.expressions if not output.find(exp.AggFunc, exp.Window, exp.Select)
    )
    bare = [
        output
        for output in outputs
        if any(
            (found := draft.holders(c)) and found[0] not in grouped and found[0][0] not in settled
            for c in columns_of(output, select)
        )
    ]
    if bare:
        select.group_by(*(output.copy() for output in bare), copy=False)
        draft.fixes.append("a missing GROUP BY")


def multiplied_count(select: exp.Select, draft: Draft, first_tables: Sequence[str]) -> None:
    """A join that was added may repeat the rows that the question asks to have counted."""
    sources, asked = draft.sources(select), _HOW_MANY.match(draft.question)
    if not asked or len(first_tables) != 1 or len(sources) < 2 or select.args.get("group"):
        return
    table = sources[first_tables[0]]
    is_counted = terms(" ".join(draft.question[asked.end() :].split()[:2])) & terms(table.name)
    if is_counted and len(table.primary_key) == 1 and (key := table.column(table.primary_key[0])):
        for count in (each for each in _aggregates(select, select) if isinstance(each.this, exp.Star)):
            count.set("this", exp.Distinct(expressions=[draft.column(select, first_tables[0], key)]))


def missing_count(draft: Draft) -> None:
    """A list of names or keys, where the question asks how many. A list of amounts may be the very answer."""
    select = draft.tree
    if not (_HOW_MANY.match(draft.question) and isinstance(select, exp.Select) and len(select.expressions) == 1):
        return
    if not (holders := draft.holders(listed := select.expressions[0].unalias())) or select.args.get("limit"):
        return
    _, table, column = holders[0]
    keys = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
    is_named = column.kind == "text" and re.search(r"(?:name|title)$", column.name, re.IGNORECASE)
    if column.name not in keys and not is_named and not (column.kind == "text" and select.args.get("distinct")):
        return
    select.set("order", None)
    if select.args.get("group"):
        draft.tree = exp.select(exp.Count(this=exp.Star())).from_(select.subquery("found"))
    else:
        counted = exp.Distinct(expressions=[listed]) if select.args.pop("distinct", None) else listed
        select.set("expressions", [exp.Count(this=counted)])
    draft.fixes.append("a list in place of a count")
