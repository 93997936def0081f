"""A taught query in fewer tokens, for a small model to read and to imitate."""

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.schema import Schema
from recall.sql.autofix.draft import Draft, read_by
from recall.sql.parse import parse


def shortened(sql: str, schema: Schema) -> str:
    """With names as the schema spells them, and without the aliases that it can do without."""
    try:
        draft = Draft(parse(sql, schema.sql_dialect).tree.copy(), schema, "")
    except RecallError:
        return sql
    homes = [(node, _home(node)) for node in draft.tree.find_all(exp.Column) if node.table]
    for named in draft.tree.find_all(exp.Column):
        if len(holders := draft.holders(named)) == 1:
            named.set("this", draft.name(holders[0][2].sql_name))
    for select in draft.selects():
        nodes = read_by(select)
        for node in (node for node in nodes if node.alias and not node.alias_column_names):
            table, own = draft.table(node), [column for column, home in homes if home is node]
            # A subquery that looks out at it, or a second use of the table, needs the alias.
            is_repeated = sum(draft.table(other) is table for other in nodes) > 1
            is_needed = is_repeated or any(column.parent_select is not select for column in own)
            if table and not is_needed:
                right = exp.to_table(table.sql_name, dialect=schema.dialect)
                outputs = {output.alias.lower() for output in select.expressions}
                for column in own:
                    column.set("table", right.this.copy() if len(nodes) > 1 or column.name.lower() in outputs else None)
                node.set("alias", None)
                node.set("this", right.this)
    for join in draft.tree.find_all(exp.Join):
        if join.kind == "CROSS" and "cross" not in sql.lower():  # As sqlglot reads a comma in SQLite.
            join.set("kind", None)
    return draft.tree.sql(schema.dialect)


def _home(column: exp.Column) -> exp.Expr | None:
    select = column.parent_select
    while select:
        if node := next((n for n in read_by(select) if n.alias_or_name.lower() == column.table.lower()), None):
            return node
        select = select.parent_select
    return None
