"""A metric's values for each segment of one dimension, and how much of its change each segment accounts for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from recall.core.periods import Period, read_day
from recall.core.queries import Row
from recall.insight.cells import is_number
from recall.insight.figures import Number
from recall.insight.trends import difference

Array = NDArray[np.float64]
"""Of values, its last two axes are the segments, and then an amount and a weight. A ratio is one over the other."""
Effect = Literal["amount", "rate", "mix"]
_RECENT_PERIODS = 3


@dataclass(frozen=True)
class Split:
    dimension: str
    segments: list[Any]
    is_ratio: bool
    exact: tuple[dict[Any, Number], dict[Any, Number]]
    """The metric for each segment that has rows, before and after, as the database gave it."""
    before: Array
    after: Array
    history: Array
    """Consecutive periods, up to the one before the change."""
    days: tuple[Array, Array] | None = None

    @property
    def effects(self) -> tuple[Effect, ...]:
        return ("rate", "mix") if self.is_ratio else ("amount",)

    @property
    def change(self) -> float:
        """What its segments add up to."""
        return sum(float(part["change"]) for part in parts_of(self))

    def is_new(self, segment: Any) -> bool:
        """A rare segment comes and goes, and is neither new nor vanished."""
        return segment not in self.exact[0] and not self._lately(segment).any()

    def has_vanished(self, segment: Any) -> bool:
        return segment not in self.exact[1] and bool(self._lately(segment).all())

    def _lately(self, segment: Any) -> Array:
        weights = self.history[-_RECENT_PERIODS:, :, 1]
        return weights[weights.any(-1), self.segments.index(segment)]

    @property
    def is_comparable(self) -> bool:
        """False for what names rows or times, as a reference or a month does: few of its values come twice."""
        old, new = self.exact
        return len(self.segments) > 1 and 5 * len(old.keys() & new.keys()) >= max(min(len(old), len(new)), 1)

    def with_days(self, rows: Sequence[Row], baseline: Period, period: Period) -> "Split":
        """A row has a day, a segment, the metric, and a ratio's weight."""
        spans = ([each.first.toordinal() + day for day in range(each.days)] for each in (baseline, period))
        rows = _with_values(rows)
        before, after = (_values(rows, span, self.segments) for span in spans)
        return replace(self, days=(before, after))

    def weights_alone(self) -> "Split":
        days = self.days and (self.days[0][..., [1, 1]], self.days[1][..., [1, 1]])
        arrays = {name: getattr(self, name)[..., [1, 1]] for name in ("before", "after", "history")}
        exact = [
            {s: float(w) for s, w in zip(self.segments, own[:, 1], strict=True) if w}
            for own in (self.before, self.after)
        ]
        return replace(self, is_ratio=False, days=days, exact=(exact[0], exact[1]), **arrays)  # type: ignore[arg-type]

    def without(self, inner: "Split") -> "Split":
        """What is left once the rows of another split, by the same dimension, are taken out."""
        own = {segment: place for place, segment in enumerate(self.segments)}
        shared = [place for place, segment in enumerate(inner.segments) if segment in own]
        places = [own[inner.segments[place]] for place in shared]

        def rest(whole: Array, part: Array) -> Array:
            left = whole.copy()
            left[..., places, :] -= part[..., shared, :]
            return np.where(np.isclose(left, 0, atol=1e-9 * np.abs(whole)), 0, left)

        days = self.days and inner.days and (rest(self.days[0], inner.days[0]), rest(self.days[1], inner.days[1]))
        before, after = rest(self.before, inner.before), rest(self.after, inner.after)
        return replace(self, before=before, after=after, history=rest(self.history, inner.history), days=days)


def split_of(
    dimension: str, rows: Sequence[Row], history: Sequence[Period], baseline: Period, period: Period, *, is_ratio: bool
) -> Split:
    """A row has a period's first day, a segment, the metric, and a ratio's weight."""
    rows = _with_values(rows)
    segments = list(dict.fromkeys(row[1] for row in rows))
    old, new = ({row[1]: row[2] for row in rows if read_day(row[0]) == each.first} for each in (baseline, period))
    before, after, earlier = (
        _values(rows, [each.first.toordinal() for each in own], segments) for own in ([baseline], [period], history)
    )
    return Split(dimension, segments, is_ratio, (old, new), before[0], after[0], earlier)


def _with_values(rows: Sequence[Row]) -> list[Row]:
    """A ratio that has a weight and no numerator is 0: a segment with orders and no returns still has its orders."""
    filled = ((*row[:2], 0, *row[3:]) if row[2] is None and any(row[3:]) else row for row in rows)
    return [row for row in filled if is_number(row[2])]


def _values(rows: Sequence[Row], days: Sequence[int], segments: Sequence[Any]) -> Array:
    """An amount's weight is its size."""
    values = np.zeros((len(days), len(segments), 2))
    places, columns = ({key: place for place, key in enumerate(keys)} for keys in (days, segments))
    times = {cell: places.get(day.toordinal()) for cell in {row[0] for row in rows} if (day := read_day(cell))}
    for time, segment, value, *weight in rows:
        if (place := times.get(time)) is not None and segment in columns:
            size = float(weight[0] or 0) if weight else 1
            values[place, columns[segment]] += float(value) * size, size if weight else abs(float(value))
    return values


def shares(values: Array) -> Array:
    return _over(values[..., 1], values[..., 1].sum(-1, keepdims=True))


def excess(before: Array, after: Array, effect: Effect) -> Array:
    """What each segment adds to the change beyond its usual share of it, in the metric's unit."""
    if effect == "amount":
        change = after[..., 0] - before[..., 0]
        return change - shares(before) * change.sum(-1, keepdims=True)  # type: ignore[no-any-return]
    rate, mix = rate_and_mix(before, after)
    weights = (shares(before) + shares(after)) / 2
    if effect == "mix":  # As if it had shifted against all the rest together.
        return _over(mix, 1 - weights)
    # Rates that all move by one step, or all by one factor, have moved evenly.
    sizes = np.abs(before[..., 0]) + 0 * weights
    by_step, by_factor = (
        rate - usual * rate.sum(-1, keepdims=True) for usual in (weights, _over(sizes, sizes.sum(-1, keepdims=True)))
    )
    return np.where(by_step * by_factor > 0, np.where(np.abs(by_step) < np.abs(by_factor), by_step, by_factor), 0)


def rate_and_mix(before: Array, after: Array) -> tuple[Array, Array]:
    """A ratio's change, as what each segment's own rate and its share of the weight added. They add up to it."""
    old, new = np.broadcast_arrays(*(_over(each[..., 0], each[..., 1]) for each in (before, after)))
    was, now = np.broadcast_arrays(shares(before), shares(after))
    # A segment that is new or gone has no change of rate: it is all mix.
    old, new = np.where(was == 0, new, old), np.where(now == 0, old, new)
    rates, weights = (old + new) / 2, (was + now) / 2
    return weights * (new - old), (now - was) * (rates - (rates * weights).sum(-1, keepdims=True))


def parts_of(split: Split) -> list[dict[str, Any]]:
    """For each segment, its values and what it adds to the change. The largest part comes first."""
    old, new = split.exact
    rate, mix = rate_and_mix(split.before, split.after)
    was, now, parts = shares(split.before), shares(split.after), []
    for place, segment in enumerate(split.segments):
        part = {"segment": segment, "before": old.get(segment), "after": new.get(segment)}
        if split.is_ratio:
            part |= {"rate": float(rate[place]), "mix": float(mix[place]), "change": float(rate[place] + mix[place])}
            part |= {"share_after": float(now[place])}
        else:
            part |= {"change": difference(old.get(segment, 0), new.get(segment, 0))}
        parts += [part | {"share_before": float(was[place])}] * (segment in old or segment in new)
    return sorted(parts, key=lambda part: -abs(part["change"]))


def _over(numerator: Array, denominator: Array) -> Array:
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=np.abs(denominator) > 1e-12)
