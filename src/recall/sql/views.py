"""Carries masks through a view, which may show a masked column under another name."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sqlglot import exp

from recall.core.errors import RecallError
from recall.core.schema import Schema, Table
from recall.sql.lineage import trace_outputs
from recall.sql.names import TableUse, alias_of, known_table_uses
from recall.sql.parse import Statement, parse


def inherited_masks(view: Table, schema: Schema, masked: Callable[[Table], Collection[str]]) -> set[str]:
    """Empty when the definition cannot be read; the view's own names and values are still checked."""
    try:
        statement = parse(view.definition, schema.sql_dialect)
        uses = _with_partitions(statement, schema)
        if view.namespace not in schema.search_path[:1]:  # Some engines look for a bare name in the view's own schema.
            nearby = known_table_uses(statement, replace(schema, search_path=(view.namespace,)))
            uses += [use for use in nearby if masked(use.table)]
        if statement.tree.find(exp.Pivot):
            return _of_pivot(view, statement, {name.lower() for use in uses for name in masked(use.table)})
        taints = trace_outputs(statement, uses, masked)
    except RecallError:
        return set()
    return {column.name for column, taint in zip(view.columns, taints, strict=False) if taint}


def _with_partitions(statement: Statement, schema: Schema) -> list[TableUse]:
    uses, wholes = known_table_uses(statement, schema), {name: t for t in schema.tables for name in t.partitions}
    unknown = (node for node in statement.find_all(exp.Table) if all(node is not use.node for use in uses))
    parts = (TableUse(n, wholes[n.name], alias_of(n, schema.sql_dialect)) for n in unknown if n.name in wholes)
    return [*uses, *parts]


def _of_pivot(view: Table, statement: Statement, masked: set[str]) -> set[str]:
    """A pivot moves values between columns, so one that may take in a masked column masks them all."""
    named = {column.name.lower() for column in statement.find_all(exp.Column)}
    takes_one = bool(masked & named or (masked and statement.tree.find(exp.Columns)))
    return {column.name for column in view.columns if takes_one or column.name.lower() in masked}
