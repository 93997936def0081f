"""The few sums from which every finding and chart is made. The database works them out when rows were cut off."""

import math
import statistics
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol

from recall.core.queries import Result, Row
from recall.insight.cells import exact_text, is_number

Number = int | float | Decimal


@dataclass(frozen=True)
class Moments:
    count: int
    total: Number
    minimum: Number
    maximum: Number
    deviation: float | None
    """The sample's standard deviation, which one value does not have."""

    @property
    def mean(self) -> float:
        return float(self.total / self.count)


@dataclass(frozen=True)
class Group:
    key: Any
    total: Number
    count: int
    """Of the values that went into the total."""


class Figures(Protocol):
    """Columns are given by position. NULLs are left out of every figure about a number."""

    def row_count(self) -> int: ...

    def moments(self, column: int) -> Moments | None: ...

    def ranked(self, column: int, ranks: Sequence[int]) -> list[Number]:
        """The values at these places, counted from 0 in ascending order."""

    def outside(self, column: int, low: float, high: float, limit: int) -> tuple[int, list[Row]]:
        """How many rows lie outside the bounds, and the farthest of them."""

    def groups(self, key: int, measure: int | None, prefix: int | None = None) -> list[Group]:
        """Without a measure, rows are counted. With `prefix`, the key is so many characters of its text."""

    def bins(self, column: int, edges: Sequence[float]) -> list[int]:
        """How many values are at or above each edge, and below the next."""

    def gaps(self) -> tuple[list[int], int]:
        """Each column's number of NULLs and empty texts, and the number of rows that repeat another."""


class RowFigures:
    def __init__(self, result: Result) -> None:
        self._rows = result.rows
        self._width = len(result.columns)

    def row_count(self) -> int:
        return len(self._rows)

    def moments(self, column: int) -> Moments | None:
        if not (values := self._numbers(column)):
            return None
        deviation = statistics.stdev(map(float, values)) if len(values) > 1 else None
        return Moments(len(values), total_of(values), min(values), max(values), deviation)

    def ranked(self, column: int, ranks: Sequence[int]) -> list[Number]:
        values = sorted(self._numbers(column))
        return [values[rank] for rank in ranks]

    def outside(self, column: int, low: float, high: float, limit: int) -> tuple[int, list[Row]]:
        rows = [row for row in self._rows if is_number(row[column]) and not low <= float(row[column]) <= high]
        return len(rows), sorted(rows, key=lambda row: -abs(float(row[column]) - (low + high) / 2))[:limit]

    def groups(self, key: int, measure: int | None, prefix: int | None = None) -> list[Group]:
        found: dict[Any, list[Number]] = defaultdict(list)
        for row in self._rows:
            if measure is None or is_number(row[measure]):
                name = exact_text(row[key])[:prefix] if prefix and row[key] is not None else row[key]
                found[name].append(1 if measure is None else row[measure])
        return [Group(name, total_of(values), len(values)) for name, values in found.items()]

    def bins(self, column: int, edges: Sequence[float]) -> list[int]:
        counts = [0] * len(edges)
        for value in self._numbers(column):
            counts[max(bisect_right(edges, float(value)) - 1, 0)] += 1
        return counts

    def gaps(self) -> tuple[list[int], int]:
        empty = [sum(row[column] in (None, "") for row in self._rows) for column in range(self._width)]
        return empty, len(self._rows) - len(set(map(repr, self._rows)))

    def _numbers(self, column: int) -> list[Number]:
        return [row[column] for row in self._rows if is_number(row[column])]


def total_of(values: Sequence[Any]) -> Any:
    """Exact, unless a value is a float already."""
    return math.fsum(values) if any(isinstance(value, float) for value in values) else sum(values)


def quantiles(figures: Figures, column: int, count: int, shares: Sequence[float]) -> list[float]:
    """Interpolated between the two nearest values, as NumPy and PERCENTILE_CONT do."""
    places = [share * (count - 1) for share in shares]
    ranks = sorted({round_off(place) for place in places for round_off in (math.floor, math.ceil)})
    values = dict(zip(ranks, map(float, figures.ranked(column, ranks)), strict=True))
    ends = ((values[math.floor(place)], values[math.ceil(place)], place % 1) for place in places)
    return [low + (high - low) * share for low, high, share in ends]
