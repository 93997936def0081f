"""What a sample of each table shows: which columns hold personal data, and which values the others hold."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from recall.core.errors import RecallError
from recall.core.personal import has_personal_name, has_personal_values, scrub
from recall.core.ports import Source
from recall.core.queries import Limits
from recall.core.schema import Column, ColumnProfile, Schema, Table, TableProfile
from recall.sql.guard import Policy
from recall.sql.views import inherited_masks

T = TypeVar("T")

_MASK_SAMPLE = Limits(rows=300, seconds=2, cost=0)
_VALUE_SAMPLE = Limits(rows=5000, seconds=2, cost=0)
_FRESH_SECONDS = 60
_LONGEST_VALUE = 80
_MOST_CATEGORIES = 30


class _Recent(Generic[T]):
    """Remembers a value for each table, for a while."""

    def __init__(self, compute: Callable[[Table], T]) -> None:
        self._compute = compute
        self._entries: dict[str, tuple[float, T]] = {}

    def __call__(self, table: Table) -> T:
        entry = self._entries.get(table.sql_name)
        if entry is None or time.monotonic() - entry[0] > _FRESH_SECONDS:
            entry = self._entries[table.sql_name] = (time.monotonic(), self._compute(table))
        return entry[1]


class Profiles:
    """Holds for one version of the schema. Samples lazily, and never reads a big table in full."""

    def __init__(self, source: Source, schema: Schema, policy: Policy) -> None:
        self.schema = schema
        self._source = source
        self._policy = policy
        self.masked = _Recent(self._find_masked)
        self.of = _Recent(self._profile)

    def _find_masked(self, table: Table) -> frozenset[str]:
        if not self._policy.mask:
            return frozenset()
        masked = {column.name for column in table.columns if has_personal_name(column)}
        masked |= self._policy.always_masked(table)
        if table.definition:
            masked |= inherited_masks(table, self.schema, self.masked)
        others = [
            column for column in table.columns if column.name not in masked and column.kind in ("text", "integer")
        ]
        masked |= {
            name for name, values in self._sample(table, others, _MASK_SAMPLE).items() if has_personal_values(values)
        }
        return frozenset(masked - self._policy.never_masked(table))

    def _profile(self, table: Table) -> TableProfile:
        masked = self.masked(table)
        # SQLite keeps dates as text in any format, which a model must see to write a filter.
        kinds = ("text", "time") if self.schema.dialect == "sqlite" else ("text",)
        columns = [column for column in table.columns if column.name not in masked and column.kind in kinds]
        samples = self._sample(table, columns, _VALUE_SAMPLE)
        return TableProfile({name: self._column_profile(values) for name, values in samples.items()}, masked)

    def _column_profile(self, values: Sequence[str]) -> ColumnProfile:
        counts = Counter(values)
        kept = [value for value, _ in counts.most_common() if len(value) <= _LONGEST_VALUE]
        if self._policy.mask:
            kept = [value for value in kept if scrub(value) == value]
        is_category = len(kept) == len(counts) <= _MOST_CATEGORIES and len(counts) < len(values) * 0.7
        return ColumnProfile(tuple(kept), is_category)

    def _sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> dict[str, list[str]]:
        try:
            rows = self._source.sample(table, columns, limits) if columns else []
        except RecallError as error:
            if error.code == "connection_failed":
                raise
            rows = []  # A slow view or an unfilled one goes without a profile.
        return {column.name: [row[index] for row in rows if row[index]] for index, column in enumerate(columns)}
