"""Asks the database what lies behind a result's periods. Each query is brief, and one that fails tells nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from recall.core.errors import RecallError
from recall.core.periods import read_day
from recall.core.queries import Cancellation, Result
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

    def days(self, first: date, last: date) -> list[list[date]]:
        results = map(self._run, days_queries(self.followed, self.column, (first, last), self._dialect))
        return [list(filter(None, (read_day(day) for (day,) in result.rows))) for result in results if result]

    def only_on(self, spans: Sequence[Span]) -> Result | None:
        return self._run(sql) if (sql := only_on(self.followed, spans, self._dialect)) else None

    def _run(self, sql: str) -> Result | None:
        if sql not in self._results:
            try:
                result = self.database.run(sql, self.cancellation, rows=_MOST_ROWS, seconds=_SECONDS)
                self._results[sql] = None if result.truncated else result
            except RecallError:
                self.cancellation.check()
                self._results[sql] = None
        return self._results[sql]
