"""Asks the database what lies behind a result's periods. Each query is brief, and one that fails tells nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from recall.core.errors import RecallError
from recall.core.periods import Period, read_day
from recall.core.queries import Cancellation, Result, Row
from recall.database.guarded import Database
from recall.semantic.outputs import Followed
from recall.semantic.spans import Span, days_queries, only_on

_SECONDS, _MOST_ROWS = 5, 40_000


@dataclass
class DatabaseCoverage:
    followed: Followed
    column: int
    database: Database
    cancellation: Cancellation

    def __post_init__(self) -> None:
        self._dialect = self.database.schema().sql_dialect
        self._results: dict[str, Result | None] = {}

    def days(self, first: Period, last: Period) -> list[list[date]]:
        span = first.shifted(-1).first, last.shifted(1).last
        results = map(self._run, days_queries(self.followed, self.column, span, self._dialect))
        return [_covered(result.rows, first, last) for result in results if result]

    def only_on(self, spans: Sequence[Span]) -> Result | None:
        return self._run(sql) if (sql := only_on(self.followed, spans, self._dialect)) else None

    def _run(self, sql: str) -> Result | None:
        if sql not in self._results:
            try:
                result = self.database.run(sql, self.cancellation, rows=_MOST_ROWS, seconds=_SECONDS, unasked=True)
                self._results[sql] = None if result.truncated else result
            except RecallError:
                self.cancellation.check()
                self._results[sql] = None
        return self._results[sql]


def _covered(rows: Sequence[Row], first: Period, last: Period) -> list[date]:
    """A day that the query leaves out still shows that the period beside it is whole, unless that period is cut too."""
    days = [(day, whole, some) for cell, whole, some in rows if (day := read_day(cell))]
    cut = [day for day, whole, _ in days if not whole]
    opens, closes = (not any(day in edge for day in cut) for edge in (first, last))
    return [day for day, _, some in days if some or (opens and day < first.first) or (closes and day > last.last)]
