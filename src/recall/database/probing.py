"""Lets the lints look at the data, briefly."""

import time
from collections.abc import Sequence

from recall.core.errors import RecallError
from recall.core.queries import Cancellation
from recall.core.schema import Column, Table
from recall.database.guarded import Database

_SECONDS = 2
_FRESH_SECONDS = 60
_MOST_ROWS, _MOST_KEPT = 200, 1000


class DatabaseProbe:
    """All of one query's probes share a time budget."""

    def __init__(self, database: Database, cancellation: Cancellation) -> None:
        self._database = database
        self._cancellation = cancellation
        self._deadline = time.monotonic() + _SECONDS

    def sample(self, table: Table, column: Column) -> Sequence[str] | None:
        sampled = self._database.profile(table).columns.get(column.name)
        return None if sampled is None else column.choices or sampled.values

    def values(self, sql: str) -> Sequence[object] | None:
        known, start = self._database.probed, time.monotonic()
        if (kept := known.get(sql)) and start - kept[0] < _FRESH_SECONDS:
            return kept[1]
        if start >= self._deadline:
            return None
        try:
            result = self._database.run(
                sql, self._cancellation, rows=_MOST_ROWS, seconds=self._deadline - start, unasked=True
            )
            values = None if any(w.code == "masked" for w in result.warnings) else [row[0] for row in result.rows]
        except RecallError as error:
            if error.code == "cancelled":
                raise
            values = None
        # That something is absent is only kept if it was slow to find out, since a row may arrive at any moment.
        if values or time.monotonic() - start > 0.05:
            if len(known) > _MOST_KEPT:
                known.clear()
            known[sql] = start, values
        return values
