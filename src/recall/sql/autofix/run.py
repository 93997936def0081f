"""Makes every fix, in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot.errors import SqlglotError

from recall.core.errors import RecallError
from recall.core.schema import NamedValue, Schema
from recall.sql.autofix.brackets import balanced
from recall.sql.autofix.draft import Draft
from recall.sql.autofix.functions import foreign_functions
from recall.sql.autofix.grouping import missing_groups
from recall.sql.autofix.joins import unrelated_subqueries, wrong_joins, wrong_outer_joins
from recall.sql.autofix.names import misspelt_tables, stray_subqueries, unclear_columns, unknown_columns
from recall.sql.autofix.unused import unused_joins
from recall.sql.autofix.values import borrowed_columns, misplaced_values, overlong_values
from recall.sql.lints.base import Probe
from recall.sql.parse import parse


@dataclass(frozen=True)
class Fixed:
    sql: str
    faults: tuple[str, ...] = ()


def autofix(
    sql: str, question: str, schema: Schema, values: Sequence[NamedValue], probe: Probe, background: str = ""
) -> Fixed:
    """A query with nothing to fix keeps its text. A fixed one is a new query, and meets the guard like any other."""
    closed = balanced(sql, schema.dialect)
    try:
        tree = parse(closed, schema.sql_dialect).tree.copy()
        draft = Draft(tree, schema, question, ["its brackets"] * (closed != sql), background)
    except RecallError:
        return Fixed(sql)
    try:
        misspelt_tables(draft)
        foreign_functions(draft)
        for select in draft.selects():
            wrong_joins(select, draft)
            wrong_outer_joins(select, draft)
            first_tables = list(draft.sources(select))
            stray_subqueries(select, draft)
            unknown_columns(select, draft)
            unrelated_subqueries(select, draft)
            borrowed_columns(select, draft, probe)
            overlong_values(select, draft, probe)
            misplaced_values(select, draft, values, probe)
            unclear_columns(select, draft, first_tables)
            missing_groups(select, draft)
        unused_joins(draft)
        return Fixed(draft.tree.sql(schema.dialect), tuple(dict.fromkeys(draft.fixes))) if draft.fixes else Fixed(sql)
    except (SqlglotError, RecursionError, StopIteration):  # The last, where an alias hides a table to be joined.
        return Fixed(sql)
