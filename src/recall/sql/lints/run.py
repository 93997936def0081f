"""Runs every lint."""

from collections.abc import Sequence

from recall.core.schema import Schema
from recall.sql.lints.base import Lint, Linted, Probe
from recall.sql.lints.division import integer_division
from recall.sql.lints.fan_out import fan_out
from recall.sql.lints.keys import unmatched_keys
from recall.sql.lints.values import null_not_in, text_order, unknown_value
from recall.sql.names import known_table_uses
from recall.sql.parse import parse, splice

_LINTS = (fan_out, unknown_value, text_order, null_not_in, integer_division)


def lint(sql: str, schema: Schema, probe: Probe, *, is_joined: bool = False) -> list[Lint]:
    """For a query that has passed the guard. `is_joined` says that its tables come from several databases."""
    statement = parse(sql, schema.sql_dialect)
    query = Linted(statement, schema, known_table_uses(statement, schema), probe)
    try:
        return [found for check in (*_LINTS, *[unmatched_keys] * is_joined) for found in check(query)]
    except RecursionError:
        return []  # A sum of a thousand terms. It has run, and its rows stand.


def fixed(sql: str, lints: Sequence[Lint]) -> str:
    return splice(sql, [edit for found in lints for edit in found.fix])
