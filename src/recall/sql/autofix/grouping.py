"""Aggregates without their groups."""

from sqlglot import exp

from recall.sql.autofix.draft import Draft, columns_of


def _aggregates(node: exp.Expr | None, select: exp.Select) -> list[exp.AggFunc]:
    found = node.find_all(exp.AggFunc) if node else ()
    return [each for each in found if each.parent_select is select and not each.find_ancestor(exp.Window)]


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
