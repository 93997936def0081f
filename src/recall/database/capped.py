"""Holds Recall's own samples and look-ups to the same number of bytes as a person's query."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recall.core.ports import Source
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table


@dataclass(frozen=True)
class CappedSource:
    source: Source
    most_bytes: int

    def schema(self) -> Schema:
        return self.source.schema()

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        return self.source.sample(table, columns, replace(limits, bytes=self.most_bytes))

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        return self.source.run(query, replace(limits, bytes=self.most_bytes), cancellation)

    def close(self) -> None:
        self.source.close()
