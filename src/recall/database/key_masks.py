"""Carries masks between columns that hold the same values, as the two ends of a foreign key do."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from recall.core.keys import LinkedColumn, linked_columns
from recall.core.pii.columns import has_personal_name, why_personal
from recall.core.schema import Column, Schema, Table
from recall.sql.guard import Policy

_FRESH_SECONDS = 60


class KeyMasks:
    """Columns that keys link are masked together. Else one would show what another hides, and no join would match."""

    def __init__(self, schema: Schema, policy: Policy, read: Callable[[Table, Column], Sequence[str]]) -> None:
        self._schema = schema
        self._policy = policy
        self._read = read
        self._verdicts: dict[tuple[str, str], tuple[float, bool]] = {}

    def of(self, table: Table, values: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Its columns that are masked for another's sake, with the reason. `values` is the table's own sample."""
        return {
            column.name: f"it shares its values with {other.table.sql_name}.{other.column.name}"
            for column in table.columns
            for other in self._linked.get((table.sql_name, column.name), ())
            if (other.table.sql_name, other.column.name) != (table.sql_name, column.name)
            and self._is_masked(other, values.get(column.name, ()))
        }

    @cached_property
    def _linked(self) -> Mapping[tuple[str, str], Sequence[LinkedColumn]]:
        return linked_columns(self._schema)

    def _is_masked(self, linked: LinkedColumn, own_values: Sequence[str]) -> bool:
        table, column = linked.table, linked.column
        if column.name in self._policy.never_masked(table):
            return False
        if has_personal_name(column) or column.name in self._policy.always_masked(table):
            return True
        if not linked.is_referred_to:
            return False  # Its values are among the key's.
        # This runs before queries, and most keys are numbers, of which any few tell as much as the key's own would.
        if column.kind == "text":
            return self._holds_personal(table, column)
        return bool(why_personal(column, list(dict.fromkeys(own_values))))

    def _holds_personal(self, table: Table, column: Column) -> bool:
        known = self._verdicts.get(key := (table.sql_name, column.name))
        if known and time.monotonic() - known[0] < _FRESH_SECONDS:
            return known[1]
        verdict = bool(why_personal(column, values := self._read(table, column)))
        if values:
            self._verdicts[key] = time.monotonic(), verdict
        return verdict
