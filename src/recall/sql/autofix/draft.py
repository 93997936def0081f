"""A model's query while it is being fixed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from recall.core.schema import Column, Schema, Table
from recall.sql.names import ancestors, find_cte

Sources = Mapping[str, Table]
"""A SELECT's tables, in their order, by the lower-case names that it knows them by."""
_IMPLICIT_COLUMNS = ("rowid", "_rowid_", "oid", "ctid")


@dataclass
class Draft:
    tree: exp.Expr
    schema: Schema
    question: str
    fixes: list[str] = field(default_factory=list)
    """What was wrong, in a few words each."""
    background: str = ""
    """The notes and the earlier queries that the model was shown."""

    def selects(self) -> Iterator[exp.Select]:
        """Those that read only real tables. Of the others, it is not known which columns there are."""
        return (select for select in list(self.tree.find_all(exp.Select)) if self.sources(select))

    def sources(self, select: exp.Select) -> Sources:
        found = [(node.alias_or_name.lower(), self.table(node)) for node in read_by(select)]
        named = {name: table for name, table in found if table}
        return named if all(table and named[name] is table for name, table in found) else {}

    def table(self, node: exp.Expr) -> Table | None:
        if not isinstance(node, exp.Table) or find_cte(node, self.schema.sql_dialect):
            return None
        return self.schema.table(".".join(part.name for part in node.parts))

    def holders(self, node: exp.Expr | None) -> list[tuple[str, Table, Column]]:
        """The sources that a column could come from, in the nearest SELECT that has any."""
        if not isinstance(node, exp.Column):
            return []
        for select in (each for each in ancestors(node) if isinstance(each, exp.Select)):
            named = (item for item in self.sources(select).items() if node.table.lower() in ("", item[0]))
            if found := [(name, table, column) for name, table in named if (column := table.column(node.name))]:
                return found
        return []

    def is_unknown(self, node: exp.Column) -> bool:
        around = [each for each in ancestors(node) if isinstance(each, exp.Select)]
        is_output = not node.table and any(
            output.alias.lower() == node.name.lower() and node not in output.find_all(exp.Column)
            for select in around
            for output in select.expressions
        )
        is_implicit = node.is_star or node.name.lower() in _IMPLICIT_COLUMNS
        return not (is_implicit or is_output or self.holders(node)) and all(map(self.sources, around))

    def column(self, select: exp.Select, source: str, column: Column) -> exp.Column:
        node = next(node for node in read_by(select) if node.alias_or_name.lower() == source)
        return exp.Column(this=self.name(column.sql_name), table=(node.args.get("alias") or node).this.copy())

    def name(self, sql_name: str) -> exp.Identifier:
        return exp.parse_identifier(sql_name, self.schema.dialect)


def read_by(select: exp.Select) -> list[exp.Expr]:
    clauses = (select.args.get("from_"), *(select.args.get("joins") or ()))
    return [clause.this for clause in clauses if clause]


def columns_of(node: exp.Expr, select: exp.Select) -> list[exp.Column]:
    """Without those of its subqueries."""
    return [column for column in node.find_all(exp.Column) if column.parent_select is select]
