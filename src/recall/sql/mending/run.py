"""Makes every mend, in order."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot.errors import SqlglotError

from recall.core.errors import RecallError
from recall.core.schema import NamedValue, Schema
from recall.sql.lints.base import Probe
from recall.sql.mending.brackets import balanced
from recall.sql.mending.dialects import foreign_functions
from recall.sql.mending.draft import Draft
from recall.sql.mending.grouping import aggregates_in_where, missing_count, missing_groups, multiplied_count
from recall.sql.mending.joins import wrong_joins
from recall.sql.mending.names import misspelt_tables, stray_subqueries, unclear_columns, unknown_columns
from recall.sql.mending.values import misplaced_values, overlong_values, unknown_holders
from recall.sql.parse import parse


@dataclass(frozen=True)
class Mended:
    sql: str
    faults: tuple[str, ...] = ()


def mend(sql: str, question: str, schema: Schema, values: Sequence[NamedValue], probe: Probe) -> Mended:
    """A query with nothing to mend keeps its text. A mended one is a new query, and meets the guard like any other."""
    closed = balanced(sql, schema.dialect)
    try:
        draft = Draft(parse(closed, schema.dialect).tree.copy(), schema, question, ["its brackets"] * (closed != sql))
    except RecallError:
        return Mended(sql)
    try:
        misspelt_tables(draft)
        foreign_functions(draft)
        for select in draft.selects():
            wrong_joins(select, draft)
            first_tables = list(draft.sources(select))
            stray_subqueries(select, draft)
            unknown_columns(select, draft)
            unknown_holders(select, draft, values, probe)
            overlong_values(select, draft, probe)
            misplaced_values(select, draft, values, probe)
            unclear_columns(select, draft, first_tables)
            multiplied_count(select, draft, first_tables)
            aggregates_in_where(select, draft)
            missing_groups(select, draft)
        missing_count(draft)
        return (
            Mended(draft.tree.sql(schema.dialect), tuple(dict.fromkeys(draft.mended))) if draft.mended else Mended(sql)
        )
    except (SqlglotError, RecursionError):
        return Mended(sql)
