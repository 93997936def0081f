"""Checks that the change which a question asks about has happened."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from recall.core.findings import Finding
from recall.core.metrics import ChangeQuery
from recall.core.periods import Period
from recall.insight.cells import capitalized
from recall.insight.figures import Number
from recall.insight.formats import formatted
from recall.insight.series import Point
from recall.insight.trends import difference, movement, percent_change, relative

_FEWEST_STEPS = 5


@dataclass(frozen=True)
class Premise:
    query: ChangeQuery
    column: str
    form: str
    totals: Mapping[Period, Number]
    """Of the periods that have rows."""
    history: Sequence[Period]
    remarks: Sequence[str] = ()
    """On the days that were compared, if they are not whole periods."""

    @property
    def change(self) -> Number | None:
        old, new = (self.totals.get(each) for each in (self.query.baseline, self.query.period))
        return None if old is None or new is None else difference(old, new)

    @property
    def holds(self) -> bool:
        change = self.change or 0
        return {"fell": change < 0, "rose": change > 0, "changed": change != 0}[self.query.claim]

    @property
    def verdict(self) -> str:
        query, name = self.query, capitalized(self.query.metric.replace("_", " "))
        if self.change is None:
            empty = query.period if query.period not in self.totals else query.baseline
            return f"{name} has no rows in {empty}, so there is no change to explain."
        moved = movement(self._point(query.baseline), self._point(query.period), self.form)
        verb = {"fell": "fall", "rose": "rise", "changed": "change"}[query.claim]
        return f"{name} {moved}." if self.holds else f"{name} did not {verb} in {query.period}. It {moved}."

    def finding(self) -> Finding:
        query, totals = self.query, self.totals
        old, new, earlier = (totals.get(each) for each in (query.baseline, query.period, query.period.year_earlier))
        values = {"start": query.baseline.label, "first": old, "end": query.period.label, "last": new}
        percent = None if old is None or new is None else percent_change(old, new)
        values |= {"change": self.change, "percent": percent, "year_earlier": earlier, "holds": self.holds}
        return Finding("change", " ".join([*self.remarks, self.verdict, *self._year_earlier()]), self.column, values)

    @property
    def is_ordinary(self) -> bool:
        """Whether earlier periods have often moved as far."""
        pairs = ((self.totals.get(old), self.totals.get(new)) for old, new in pairwise(self.history))
        steps = [abs(float(difference(old, new))) for old, new in pairs if old is not None and new is not None]
        return len(steps) >= _FEWEST_STEPS and abs(float(self.change or 0)) <= 2 * statistics.median(steps)

    def _year_earlier(self) -> list[str]:
        period, baseline, totals = self.query.period, self.query.baseline, self.totals
        if (earlier := period.year_earlier) == baseline or period not in totals:
            return []
        if earlier not in totals:
            return [f"There are no rows for {earlier}, a year earlier."]
        was, size = formatted(totals[earlier], self.form), relative(totals[earlier], totals[period], self.form)
        way = "above" if totals[period] > totals[earlier] else "below"
        said = [f"That is {way} {earlier}, a year earlier, when it was {was}{size and f' ({size})'}."]
        said = [f"That is the same as in {earlier}, a year earlier."] if totals[period] == totals[earlier] else said
        if self.holds and not self.is_ordinary and (then := totals.get(baseline.year_earlier)):
            now, before = percent_change(totals[baseline], totals[period]), percent_change(then, totals[earlier])
            if now and before and before / now >= 0.5:
                size = relative(then, totals[earlier], self.form)
                said.append(f"It moved the same way at this time of that year ({size}), so it may be seasonal.")
        return said

    def _point(self, period: Period) -> Point:
        return Point(period.label, self.totals[period], 1, period)
