"""Reads a question that asks only why one metric moved in one period.

    Why did METRIC [for VALUE] fall in PERIOD [for VALUE] [compared with PERIOD]
    What drove the fall in METRIC in PERIOD ...

As with any question on metrics, every word must have its place. The verb decides nothing but which way the answer
says that the metric did not move, since the way that it did move is always found from the rows.
"""

from collections.abc import Mapping

from recall.agent.writers.metric_question import DimensionValue, MetricQuestion, MetricReader
from recall.core.metrics import ChangeQuery, Claim
from recall.core.periods import Period
from recall.semantic.requests import equality, totals_query

_AS_A_VERB = ("why did", "why has", "why have", "why is", "why are", "why was", "why were", "how come")
_AS_A_NOUN = ("what drove the", "what caused the", "what explains the", "what is behind the", "explain the", "why the")
_MOVES: Mapping[Claim, str] = {
    "fell": "fall, fell, fallen, drop, dropped, decline, declined, decrease, decreased, dip, "
    "go down, gone down, down, lower",
    "rose": "rise, rose, risen, grow, grown, growth, increase, increased, jump, spike, go up, gone up, up, higher",
    "changed": "change, changed",
}
_COMPARED = ("compared with", "compared to", "versus", "vs", "against", "than in", "than")


class WhyReader(MetricReader):
    def read(self) -> MetricQuestion | None:
        values = list[DimensionValue]()
        claim = self._move() if self._take(*_AS_A_NOUN) else None
        if not (self._take("in", "of") if claim else not self._place and self._take(*_AS_A_VERB)):
            return None
        if (metric := self._metric()) is None or self._catalog.problem(metric):
            return None
        self._metrics, period, baseline = [metric], None, None
        while self._place < len(self._tokens):
            if not claim and (claim := self._move()):
                continue
            if not period and (period := self._attempt(self._when)):
                continue
            if not baseline and (baseline := self._attempt(self._baseline)):
                continue
            if not (value := self._attempt(self._value)) or any(value.dimension == each.dimension for each in values):
                return None
            values.append(value)
        if not (claim and period) or (baseline and (baseline.unit != period.unit or baseline >= period)):
            return None
        dialect = self._catalog.schema.sql_dialect
        where = tuple(equality(each.dimension.name, each.spellings, dialect) for each in values)
        change = ChangeQuery(metric.topic, period, baseline or period.shifted(-1), claim, where)
        return MetricQuestion(totals_query(change, dialect), self._metrics, values, change)

    def _move(self) -> Claim | None:
        return next((claim for claim, phrases in _MOVES.items() if self._take(*phrases.split(", "))), None)

    def _baseline(self) -> Period | None:
        return self._when() if self._take(*_COMPARED) else None

    def _when(self) -> Period | None:
        self._take("in", "on", "during", "for")
        return self._one_period()
