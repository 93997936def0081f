"""Runs the queries that find where a metric's change lies."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date

from recall.agent.deps import Deps
from recall.agent.tools.segments import segment_dimensions
from recall.agent.trace import Trace
from recall.core.errors import RecallError
from recall.core.events import ToolCalled
from recall.core.findings import Explanation, Finding
from recall.core.metrics import METRIC_TIME, ChangeQuery
from recall.core.periods import DAY, Period, read_day
from recall.core.queries import Cancellation, Result
from recall.core.threads import cancellable
from recall.core.words import counted
from recall.database.metrics import compiled_rows
from recall.insight.cells import capitalized, is_number
from recall.insight.drivers.premise import Premise
from recall.insight.drivers.ranking import Driver, drivers_among, promise
from recall.insight.drivers.report import NOT_A_CAUSE, Report
from recall.insight.drivers.splits import Split, parts_of, split_of
from recall.insight.figures import total_of
from recall.insight.formats import number_format
from recall.insight.partial import partial_end, partial_start
from recall.memory.checks import violations
from recall.semantic.outputs import follow_outputs
from recall.semantic.requests import equality, over_spans
from recall.semantic.spans import Span

MOST_DIMENSIONS, MOST_EXAMINED, MOST_SEGMENTS = 40, 8, 1000
SECONDS, AT_ONCE = 60, 4
_EARLIER_PERIODS, _MOST_ROWS = 13, 100_000


async def explain_change(query: ChangeQuery, deps: Deps, trace: Trace) -> Explanation:
    """Raises what compiling or running the metric raises. A dimension that fails is named, and left out."""
    return await (await asyncio.to_thread(_Explainer, query, deps, trace)).explain()


class _Explainer:
    def __init__(self, query: ChangeQuery, deps: Deps, trace: Trace) -> None:
        self._query, self._database, self._trace = query, deps.database, trace
        self._catalog, self._rules = deps.catalog(), deps.notes.rules()
        self._dialect = self._catalog.schema.sql_dialect
        self._dimensions = segment_dimensions(self._catalog.require(query.metric), self._catalog, deps.database)
        self._history = [query.period.shifted(-count) for count in range(_EARLIER_PERIODS, 0, -1)]
        self._by_period = f"{METRIC_TIME}__{query.period.unit}"
        self._offsets: tuple[int, int | None] = 0, None
        """The first and the last day that count, from each period's start."""
        self._skipped = self._dimensions[MOST_DIMENSIONS:]
        self._deadline, self._turns = time.monotonic() + SECONDS, asyncio.Semaphore(AT_ONCE)

    async def explain(self) -> Explanation:
        query = self._query
        premise = await self._premise(remarks := await self._choose_days())
        findings = [premise.finding()]
        shown = [await self._shown("Like for like", query, [])] if remarks and premise.change is not None else []
        if not premise.holds:
            return Explanation(findings, [*remarks, premise.verdict], results=shown)
        change = float(premise.change or 0)
        splits = await self._each(self._dimensions[:MOST_DIMENSIONS], lambda name: self._split(query, name))
        if not (splits := [each for each in splits if each.is_comparable]):
            text = (
                "It has no dimension to split the change by, apart from ids, masked columns and any that are too large."
            )
            return Explanation(
                [*findings, Finding("drivers", text, premise.column, {"drivers": []})], remarks, (), shown
            )
        likeliest = {each.dimension: each for each in sorted(splits, key=lambda s: -promise(s, change))[:MOST_EXAMINED]}
        examined = {s.dimension: s for s in await self._each(likeliest, lambda n: self._with_days(query, likeliest[n]))}
        splits = [examined.get(each.dimension, each) for each in splits]
        lead = next(iter(drivers_among(splits, change)), None)
        within, elsewhere = await self._drill(lead, list(examined.values()), change) if lead else (None, None)
        report = Report(premise, splits, lead, within, elsewhere, premise.is_ordinary(self._history), self._skipped)
        wanted = [(query, each.dimension) for each in (report.shown, *([elsewhere.split] if elsewhere else []))]
        wanted += [(self._inside(lead), within.split.dimension)] if lead and within else []
        titles = (f"By {name.replace('__', ' ')}" + " within it" * (own is not query) for own, name in wanted)
        shown += await asyncio.gather(
            *(self._shown(t, own, [name]) for t, (own, name) in zip(titles, wanted, strict=True))
        )
        return Explanation([*findings, report.finding()], [*remarks, NOT_A_CAUSE], [report.chart()], shown)

    async def _choose_days(self) -> list[str]:
        """If either period is partial, only the days that both have are compared. Gives the sentences that say so."""
        query, period, baseline = self._query, self._query.period, self._query.baseline
        days: set[date] = set()
        if period.unit != "day":
            around = [*self._history[-6:], period, baseline, baseline.shifted(1)]
            rows = (await self._run(replace(query, where=()), around, [f"{METRIC_TIME}__day"])).rows
            days = {day for cell, value, *_ in rows if value is not None and (day := read_day(cell))}
        start, end = partial_start(baseline, days), partial_end(period, days, self._database.today())
        remarks = [capitalized(each.told(str(each.period))) for each in (start, end) if each]
        first, last = (start.first - baseline.first).days if start else 0, end.days - 1 if end else None
        if not remarks or (last is not None and last < first):
            return remarks
        self._offsets = first, last
        which = f"from day {first + 1} on" if last is None else f"days {first + 1} to {last + 1}"
        which = f"the first {counted(last + 1, 'day')}" if last is not None and not first else which
        return [*remarks, f"So each {period.unit} is counted only {which if last is None else f'over {which}'}."]

    async def _premise(self, remarks: Sequence[str]) -> Premise:
        query = self._query
        periods = [*self._history, *(p for each in (query.baseline, query.period) for p in (each, each.year_earlier))]
        result = await self._run(query, periods, [self._by_period])
        totals = {
            Period(day, query.period.unit): row[1]
            for row in result.rows
            if (day := read_day(row[0])) and is_number(row[1])
        }
        outputs = follow_outputs(result.sql, self._catalog.schema).layout.outputs
        told = [totals.get(each) for each in (query.baseline, query.period, query.period.year_earlier)]
        form = number_format(told, is_percent=len(outputs) > 1 and outputs[1].is_percent)
        return Premise(query, result.columns[1], form, totals, remarks)

    async def _drill(self, lead: Driver, splits: Sequence[Split], change: float) -> tuple[Driver | None, Driver | None]:
        """What stands out inside the leading segment, and what does outside it."""
        inside, others = self._inside(lead), {each.dimension: each for each in splits if each is not lead.split}

        async def split_inside(name: str) -> Split:
            return await self._with_days(inside, await self._split(inside, name))

        inner = await self._each(others, split_inside, is_needed=False)
        outer = [
            others[each.dimension].without(each)
            for each in inner
            if {*each.segments} <= {*others[each.dimension].segments}
        ]
        inner = [each.weights_alone() if lead.effect == "mix" else each for each in inner if each.is_comparable]
        own = float(total_of([part["change"] for part in parts_of(inner[0])])) if inner else 0
        within = next(iter(drivers_among(inner, own)), None)
        found = next(iter(drivers_among(outer, change)), None) if len(lead.segments) == 1 else None
        return within, found and replace(found, split=others[found.split.dimension])

    def _inside(self, lead: Driver) -> ChangeQuery:
        return replace(
            self._query, where=(*self._query.where, equality(lead.split.dimension, lead.segments[0], self._dialect))
        )

    async def _each(
        self, names: Iterable[str], look: Callable[[str], Awaitable[Split]], *, is_needed: bool = True
    ) -> list[Split]:
        async def attempt(name: str) -> Split | None:
            try:
                return await look(name)
            except RecallError as error:
                if error.code in ("cancelled", "connection_failed"):
                    raise
                self._skipped += [name] * (is_needed and error.code != "refused")
                return None

        tasks = [asyncio.ensure_future(attempt(name)) for name in names]
        try:
            return list(filter(None, await asyncio.gather(*tasks)))
        finally:
            for task in tasks:
                task.cancel()

    async def _split(self, query: ChangeQuery, dimension: str) -> Split:
        periods = [*self._history, query.baseline, query.period]
        result = await self._run(query, periods, [self._by_period, dimension], MOST_SEGMENTS * len(periods))
        is_ratio = len(result.columns) > len(("period", "segment", "metric"))
        return split_of(dimension, result.rows, self._history, query.baseline, query.period, is_ratio=is_ratio)

    async def _with_days(self, query: ChangeQuery, split: Split) -> Split:
        """As it was, if its days cannot be had."""
        compared = [query.baseline, query.period]
        try:
            result = (
                await self._run(query, compared, [f"{METRIC_TIME}__day", split.dimension])
                if compared[0].days > 1
                else None
            )
        except RecallError as error:
            if error.code in ("cancelled", "connection_failed"):
                raise
            return split
        return split.with_days(result.rows, *compared) if result else split

    async def _shown(self, title: str, query: ChangeQuery, dimensions: Sequence[str]) -> Result:
        self._deadline = max(self._deadline, time.monotonic() + SECONDS)
        result = await self._run(query, [query.baseline, query.period], [self._by_period, *dimensions])
        return replace(result, title=title)

    async def _run(
        self, query: ChangeQuery, periods: Sequence[Period], group_by: Sequence[str], rows: int = _MOST_ROWS
    ) -> Result:
        asked = over_spans(query, list(filter(None, map(self._span, periods))), group_by, self._dialect)

        def run(stop: Cancellation) -> Result:
            compiled = self._catalog.weighted(asked) or self._catalog.compile(asked)
            if broken := violations(self._rules, compiled.sql, self._dialect):
                raise RecallError("rule_violated", broken[0], "Correct the metric, or the rule.")
            result = compiled_rows(compiled, self._database, stop, rows, self._deadline - time.monotonic())
            if any(warning.code == "masked" for warning in result.warnings):
                raise RecallError("refused", "The metric's groups are masked.", "See the unmask_columns setting.")
            if result.truncated:
                raise RecallError("too_expensive", f"It has more than {rows:,} groups.", "Filter it.")
            return result

        async with self._turns:
            if time.monotonic() >= self._deadline:
                raise RecallError("timeout", f"The change could not be split in {SECONDS} s.", "Filter it.")
            self._trace.emit(ToolCalled("split_metric", " and ".join(group_by).replace(f"{METRIC_TIME}__", "")))
            return await cancellable(run)

    def _span(self, period: Period) -> Span | None:
        first, last = self._offsets
        span = period.first + DAY * first, period.last if last is None else min(period.first + DAY * last, period.last)
        return span if span[0] <= span[1] else None
