"""Holds all of one request's queries together to the most bytes that a warehouse may read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recall.core.ports import Source
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.scanning import current_scans
from recall.core.schema import Column, Table

# Each of Recall's own queries reads at most so much. They stop at a share of the cap, to leave room for what was asked.
_MOST_UNASKED, _UNASKED_SHARE = 10**8, 0.1


@dataclass(frozen=True)
class CappedSource:
    source: Source
    most_bytes: int

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        """A table's first rows are cheap, but a view may have to work out all of its own."""
        allowed = self.most_bytes if table.kind == "table" else self._unasked_bytes()
        return self.source.sample(table, columns, replace(limits, bytes=allowed))

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        return self.source.run(query, replace(limits, bytes=self.most_bytes), cancellation)

    def run_unasked(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        return self.source.run(query, replace(limits, bytes=self._unasked_bytes()), cancellation)

    def _unasked_bytes(self) -> int:
        return min(int(self.most_bytes * _UNASKED_SHARE), current_scans().bytes_of(self.source) + _MOST_UNASKED)
