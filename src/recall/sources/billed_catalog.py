"""Keeps a catalog that costs money to read, for as long as what can be seen for free says that it still holds."""

import threading
import time
from collections.abc import Callable, Collection
from typing import Generic, TypeVar

from recall.core.errors import TableChangedError
from recall.core.queries import CheckedQuery
from recall.core.schema import Schema, Table

Listing = TypeVar("Listing")

# A listing that takes longer than this is kept for so many times as long as it took.
_SLOW_SECONDS, _KEPT_FOR = 1, 30
_FRESH_SECONDS = 600


class BilledCatalog(Generic[Listing]):
    """`list_tables` and `columns_of` are free, and `read` is not. So an idle Recall's health checks cost nothing."""

    def __init__(
        self,
        list_tables: Callable[[], Listing],
        read: Callable[[Listing], Schema],
        columns_of: Callable[[Table], Collection[str]],
    ) -> None:
        self._list_tables, self._read, self._columns_of = list_tables, read, columns_of
        self._lock = threading.Lock()
        self._schema: Schema | None = None
        self._listing: Listing | None = None
        self._read_at = self._listed_until = 0.0
        self._is_stale = False
        self._reported: set[tuple[str, frozenset[str], frozenset[str]]] = set()

    def schema(self) -> Schema:
        start = time.monotonic()
        if self._schema and not self._is_stale and start < self._listed_until:
            return self._schema
        listing = self._list_tables()
        taken = time.monotonic() - start
        with self._lock:
            self._listed_until = start + taken * _KEPT_FOR if self._schema and taken > _SLOW_SECONDS else 0
            if self._schema is None or self._is_stale or listing != self._listing:
                schema = self._read(listing)
                self._listing, self._read_at, self._is_stale = listing, time.monotonic(), False
                if self._schema is None or schema.fingerprint != self._schema.fingerprint:
                    self._schema = schema
            return self._schema

    def confirm(self, query: CheckedQuery) -> None:
        """Raises TableChangedError if a table has other columns by now, since a new one may need a mask."""
        self._is_stale |= time.monotonic() - self._read_at > _FRESH_SECONDS
        for table in {table.sql_name: table for _, table in query.tables}.values():
            known, present = frozenset(column.name for column in table.columns), frozenset(self._columns_of(table))
            # Once only, or a column that the catalog never lists would bar its table for good.
            if present != known and (difference := (table.sql_name, known, present)) not in self._reported:
                self._reported.add(difference)
                self._is_stale = True
                raise TableChangedError("query_failed", f"{table.sql_name} has just changed.", "Ask again.")
