"""Carries masks through a view, which may show a masked column under another name."""

from collections.abc import Callable, Collection

from recall.core.errors import RecallError
from recall.core.schema import Schema, Table
from recall.sql.lineage import trace_outputs
from recall.sql.names import known_table_uses
from recall.sql.parse import parse


def inherited_masks(view: Table, schema: Schema, masked: Callable[[Table], Collection[str]]) -> set[str]:
    """Empty when the definition cannot be read; the view's own names and values are still checked."""
    try:
        statement = parse(view.definition, schema.sql_dialect)
        taints = trace_outputs(statement, known_table_uses(statement, schema), masked)
    except RecallError:
        return set()
    return {column.name for column, taint in zip(view.columns, taints, strict=False) if taint}
