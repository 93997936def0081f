"""Finds where a metric's change lies: the premise, a split by every dimension, and one level down."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, replace

from recall.agent.deps import Deps
from recall.agent.tools.change_queries import ChangeQueries
from recall.agent.tools.segments import segment_dimensions
from recall.agent.trace import Trace
from recall.core.errors import RecallError
from recall.core.findings import Explanation, Finding
from recall.core.metrics import ChangeQuery
from recall.core.periods import Period, read_day
from recall.core.queries import Result
from recall.insight.cells import is_number
from recall.insight.drivers.premise import Premise
from recall.insight.drivers.ranking import Driver, best_driver, promise
from recall.insight.drivers.report import NOT_A_CAUSE, Report
from recall.insight.drivers.splits import Split, split_of
from recall.insight.formats import number_format
from recall.semantic.catalog import Catalog
from recall.semantic.outputs import follow_outputs
from recall.semantic.requests import equality
from recall.semantic.totals import read_totals

_MOST_DIMENSIONS, _MOST_EXAMINED, _MOST_SEGMENTS = 40, 8, 1000
_EARLIER_PERIODS = 13
_NO_DIMENSION = "It has no dimension to split the change by, apart from ids, masked columns and any that are too large."
_RESTARTS = "It is a running total, read on one day of each period. Ask why the metric that it adds up changed."


async def explain_change(query: ChangeQuery, deps: Deps, trace: Trace) -> Explanation:
    """Raises what compiling or running the metric raises. A dimension that fails is named, and left out."""
    queries = await asyncio.to_thread(ChangeQueries, deps, trace)
    history = [query.period.shifted(-count) for count in range(_EARLIER_PERIODS, 0, -1)]
    explainer, remarks = _Explainer(query, queries, history), await queries.match_days(query)
    premise = await explainer.premise(remarks)
    shown = [await queries.shown("Like for like", query)] if remarks and premise.change is not None else []
    if not premise.holds:
        return Explanation([premise.finding()], [*remarks, premise.verdict], results=shown)
    if queries.catalog.restarts(query.metric):
        nothing = Finding("drivers", _RESTARTS, premise.column, {"drivers": []})
        return Explanation([premise.finding(), nothing], remarks, results=shown)
    names = await asyncio.to_thread(segment_dimensions, query.metric, queries.catalog, deps.database)
    if (report := await explainer.report(premise, names)) is None:
        nothing = Finding("drivers", _NO_DIMENSION, premise.column, {"drivers": []})
        return Explanation([premise.finding(), nothing], remarks, results=shown)
    shown += await explainer.results(report)
    return Explanation([premise.finding(), report.finding()], [*remarks, NOT_A_CAUSE], [report.chart()], shown)


@dataclass(frozen=True)
class _Explainer:
    query: ChangeQuery
    queries: ChangeQueries
    history: Sequence[Period]

    async def premise(self, remarks: Sequence[str]) -> Premise:
        query, unit = self.query, self.query.period.unit
        compared = [query.baseline, query.period, query.period.year_earlier]
        periods = [*self.history, *compared, query.baseline.year_earlier]
        result = await self.queries.by_period(query, periods, rows=len(periods))
        rows = (row for row in result.rows if is_number(row[1]))
        totals = {Period(day, unit): row[1] for row in rows if (day := read_day(row[0]))}
        for period in (query.baseline, query.period):
            if not self.queries.covers(period) and totals.get(period) == 0:
                del totals[period]
            elif self.queries.covers(period) and _counts_or_sums(query.metric, self.queries.catalog):
                totals.setdefault(period, 0)
        outputs = follow_outputs(result.sql, self.queries.catalog.schema).layout.outputs
        form = number_format(list(map(totals.get, compared)), is_percent=len(outputs) > 1 and outputs[1].is_percent)
        return Premise(query, result.columns[1], form, totals, self.history, remarks)

    async def report(self, premise: Premise, dimensions: Sequence[str]) -> Report | None:
        change = float(premise.change or 0)
        found, failed = await _together({name: self._split(name) for name in dimensions[:_MOST_DIMENSIONS]})
        if not (splits := {name: split for name, split in found.items() if split.is_comparable}):
            return None
        likeliest = sorted(splits, key=lambda name: -promise(splits[name], change))[:_MOST_EXAMINED]
        splits |= (await _together({name: self._with_days(splits[name]) for name in likeliest}))[0]
        report = Report(premise, list(splits.values()), [*failed, *dimensions[_MOST_DIMENSIONS:]])
        if (lead := best_driver(report.splits, change)) is None:
            return report
        others = {name: splits[name] for name in likeliest if name != lead.split.dimension}
        return await self._drilled(replace(report, lead=lead), lead, others)

    async def results(self, report: Report) -> list[Result]:
        def by(explainer: _Explainer, split: Split, ending: str = "") -> Awaitable[Result]:
            title = f"By {split.dimension.replace('__', ' ')}{ending}"
            return self.queries.shown(title, explainer.query, split.dimension)

        wanted = [by(self, report.shown), *([by(self, report.elsewhere.split)] if report.elsewhere else [])]
        if report.lead and report.within:
            wanted.append(by(self._inside(report.lead), report.within.split, ", within the leading segment"))
        return [await each for each in wanted]

    async def _drilled(self, report: Report, lead: Driver, others: Mapping[str, Split]) -> Report:
        """With what stands out inside the leading segment, and what does outside it."""
        inside = self._inside(lead)
        found, _ = await _together({name: inside._split(name) for name in others})
        found |= (await _together({name: inside._with_days(split) for name, split in found.items()}))[0]
        inner = [each.weights_alone() if lead.effect == "mix" else each for each in found.values()]
        inner = [each for each in inner if each.is_comparable]
        within = best_driver(inner, inner[0].change) if inner else None
        # With several leading segments, one's own city or product would pass for a further cause.
        outer = [others[name].without(split) for name, split in found.items()] if len(lead.segments) == 1 else []
        elsewhere = best_driver(outer, float(report.premise.change or 0))
        elsewhere = elsewhere and replace(elsewhere, split=others[elsewhere.split.dimension])
        return replace(report, within=within, elsewhere=elsewhere)

    def _inside(self, lead: Driver) -> "_Explainer":
        segment = equality(lead.split.dimension, lead.segments[0], self.queries.catalog.schema.sql_dialect)
        return replace(self, query=replace(self.query, where=(*self.query.where, segment)))

    async def _split(self, dimension: str) -> Split:
        query, periods = self.query, [*self.history, self.query.baseline, self.query.period]
        result = await self.queries.by_period(query, periods, dimension, rows=_MOST_SEGMENTS * len(periods))
        is_ratio = len(result.columns) > len(("period", "segment", "metric"))
        return split_of(dimension, result.rows, self.history, query.baseline, query.period, is_ratio=is_ratio)

    async def _with_days(self, split: Split) -> Split:
        compared = self.query.baseline, self.query.period
        if self.query.period.unit == "day":
            return split
        return split.with_days((await self.queries.by_day(self.query, compared, split.dimension)).rows, *compared)


def _counts_or_sums(metric: str, catalog: Catalog) -> bool:
    """Whether it is 0 where there are no rows."""
    if isinstance(total := catalog.total(catalog.require(metric)), RecallError):
        return False
    totals = read_totals(total.sql, catalog.schema).totals
    return total.adds[0] or [each.function for each in totals] == ["count"]


async def _together(work: Mapping[str, Awaitable[Split]]) -> tuple[dict[str, Split], list[str]]:
    """Those that were had, and the names of those that failed. One that is masked or forbidden is not named."""
    ends = dict(zip(work, await asyncio.gather(*work.values(), return_exceptions=True), strict=True))
    errors = {name: end for name, end in ends.items() if isinstance(end, BaseException)}
    for error in errors.values():
        if not isinstance(error, RecallError) or error.code in ("cancelled", "connection_failed"):
            raise error
    failed = [name for name, error in errors.items() if isinstance(error, RecallError) and error.code != "refused"]
    return {name: end for name, end in ends.items() if isinstance(end, Split)}, failed
