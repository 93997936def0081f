"""Runs the many queries of one explanation: a few at a time, in limited time, on the same days of each period."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from recall.agent.deps import Deps
from recall.agent.trace import Trace
from recall.core.errors import RecallError
from recall.core.events import ToolCalled
from recall.core.metrics import METRIC_TIME, ChangeQuery, MetricQuery
from recall.core.periods import DAY, Period, read_day
from recall.core.queries import Cancellation, Result
from recall.core.threads import cancellable
from recall.core.words import counted
from recall.database.metrics import compiled_rows
from recall.insight.cells import capitalized
from recall.insight.partial import NEIGHBOURS, partial_end, partial_start
from recall.memory.checks import violations
from recall.semantic.requests import over_spans
from recall.semantic.spans import Span

_SECONDS, _AT_ONCE, _MOST_ROWS = 60, 4, 100_000


class ChangeQueries:
    def __init__(self, deps: Deps, trace: Trace) -> None:
        self.catalog, self._rules = deps.catalog(), deps.notes.rules()
        self._database, self._trace = deps.database, trace
        self._first_day, self._days = 0, 366
        """Which days of each period count, from its start."""
        self._covered: set[date] = set()
        self._deadline, self._turns = time.monotonic() + _SECONDS, asyncio.Semaphore(_AT_ONCE)

    async def match_days(self, query: ChangeQuery) -> list[str]:
        """If either period is partial, only the days that both have count from now on. Gives sentences that say so."""
        period, baseline = query.period, query.baseline
        around = [period.shifted(count) for count in range(-NEIGHBOURS, 2)]
        around += [baseline.shifted(count) for count in (-1, 0, 1)]
        rows = (await self.by_day(replace(query, where=()), around)).rows
        # The last column is an amount or a weight. A metric that is joined to a calendar has 0 on a day with no rows.
        self._covered = {day for row in rows if row[-1] and (day := read_day(row[0]))}
        days = self._covered if period.unit != "day" else set()
        start, end = partial_start(baseline, days), partial_end(period, days, self._database.today())
        remarks = [capitalized(each.told(str(each.period))) for each in (start, end) if each]
        first, count = (start.first - baseline.first).days if start else 0, end.days if end else self._days
        if not remarks or count <= first:
            return remarks
        self._first_day, self._days = first, count
        if not start:
            return [*remarks, f"So only the first {counted(count, 'day')} of each {period.unit} count."]
        return [*remarks, f"So each {period.unit} counts from its day {first + 1}{f' to {count}' if end else ' on'}."]

    def covers(self, period: Period) -> bool:
        """Whether the metric, unfiltered, has rows in the period or on both sides of it. Call `match_days` first."""
        return bool(self._covered) and min(self._covered) <= period.last and period.first <= max(self._covered)

    async def by_period(self, query: ChangeQuery, periods: Sequence[Period], *dimensions: str, rows: int) -> Result:
        return await self._run(query, periods, [f"{METRIC_TIME}__{query.period.unit}", *dimensions], rows)

    async def by_day(self, query: ChangeQuery, periods: Sequence[Period], *dimensions: str) -> Result:
        return await self._run(query, periods, [f"{METRIC_TIME}__day", *dimensions], _MOST_ROWS)

    async def shown(self, title: str, query: ChangeQuery, *dimensions: str) -> Result:
        """For the answer, and so with a time limit of its own."""
        self._deadline = time.monotonic() + _SECONDS
        result = await self.by_period(query, [query.baseline, query.period], *dimensions, rows=_MOST_ROWS)
        return replace(result, title=title)

    async def _run(self, query: ChangeQuery, periods: Sequence[Period], group_by: Sequence[str], rows: int) -> Result:
        """A ratio's rows have its weight too."""
        spans = [span for span in map(self._span, periods) if span[0] <= span[1]]
        asked = over_spans(query, spans, group_by, self.catalog.schema.sql_dialect)
        async with self._turns:
            if time.monotonic() >= self._deadline:
                raise RecallError("timeout", f"The change could not be split in {_SECONDS} s.", "Filter it.")
            self._trace.emit(ToolCalled("split_metric", " and ".join(group_by).replace(f"{METRIC_TIME}__", "")))
            return await cancellable(partial(self._rows, asked, rows))

    def _rows(self, asked: MetricQuery, most: int, stop: Cancellation) -> Result:
        compiled = self.catalog.weighted(asked) or self.catalog.compile(asked)
        if broken := violations(self._rules, compiled.sql, self.catalog.schema.sql_dialect):
            raise RecallError("refused", broken[0], "Correct the metric, or the rule.")
        result = compiled_rows(compiled, self._database, stop, most, self._deadline - time.monotonic())
        if any(warning.code == "masked" for warning in result.warnings):
            raise RecallError("refused", "The metric's groups are masked.", "See the unmask_columns setting.")
        if result.truncated:
            raise RecallError("too_expensive", f"It has more than {most:,} groups.", "Filter it.")
        return result

    def _span(self, period: Period) -> Span:
        return period.first + DAY * self._first_day, min(period.first + DAY * (self._days - 1), period.last)
