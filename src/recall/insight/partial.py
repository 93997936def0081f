"""Finds a first or a last period that the rows cover only in part."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from recall.core.periods import DAY, Period
from recall.core.words import counted

NEIGHBOURS = 6
_MOST, _SLIGHT, _RARELY = 0.8, 0.15, 0.05


@dataclass(frozen=True)
class Partial:
    period: Period
    first: date
    last: date
    """With `first`, the whole days that it has. It comes before `first` if there is none yet."""
    is_running: bool = False

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def matching(self, other: Period) -> tuple[date, date]:
        """As many days from the start of another period."""
        return other.first, min(other.first + DAY * (self.days - 1), other.last)

    def told(self, name: str) -> str:
        if self.is_running:
            return f"{name} is partial: it is not over yet."
        end = "first" if self.first == self.period.first else "last"
        return (
            f"{name} is partial: the rows cover only the {end} {self.days} of its {counted(self.period.days, 'day')}."
        )


def partial_start(period: Period, days: Collection[date]) -> Partial | None:
    """`days` are those that have rows, in and around the period."""
    if not days or (first := min(days)) not in period:
        return None
    missing = (first - period.first).days
    later = [period.shifted(count) for count in range(1, NEIGHBOURS + 1)]
    heads = [[each.first + DAY * offset for offset in range(missing)] for each in later]
    return Partial(period, first, period.last) if _are_missed(missing, period, heads, days) else None


def partial_end(period: Period, days: Collection[date], today: date) -> Partial | None:
    own = [day for day in days if day in period]
    if today in period:
        # Rows that come on most days and then stop were not loaded yet. Rare rows just have gaps.
        is_daily = bool(own) and 2 * len(own) > (max(own) - period.first).days
        return Partial(period, period.first, min(max(own) if is_daily else today, today - DAY), is_running=True)
    if not own or (last := max(days)) not in period:
        return None
    missing = (period.last - last).days
    earlier = [period.shifted(-count) for count in range(1, NEIGHBOURS + 1)]
    # Counted from both ends, since months differ in length: rows that are all dated the 1st must not fill a tail.
    tails = [[p.last - DAY * n for n in range(min(missing, p.days - period.days + missing))] for p in earlier]
    return Partial(period, period.first, last) if _are_missed(missing, period, tails, days) else None


def _are_missed(missing: int, period: Period, stretches: Sequence[Sequence[date]], days: Collection[date]) -> bool:
    """Whether other periods have rows on those days. A week that ends on Friday is whole if all weeks do."""
    gaps = [(later - earlier).days - 1 for earlier, later in pairwise(sorted(days))]
    if missing < _SLIGHT * period.days and sum(gap >= missing for gap in gaps) > _RARELY * len(gaps):
        return False
    first, last = min(days), max(days)
    known = [stretch for stretch in stretches if stretch and first <= max(stretch) and min(stretch) <= last]
    return bool(known) and sum(any(day in days for day in stretch) for stretch in known) >= _MOST * len(known)
