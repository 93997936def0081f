"""Finds a first or a last period that the rows cover only in part."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from recall.core.periods import DAY, Period
from recall.core.words import counted

_NEIGHBOURS, _MOST = 6, 0.8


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
    own = [day for day in days if day in period]
    missing = (min(own) - period.first).days if own else 0
    later = [period.shifted(count) for count in range(1, _NEIGHBOURS + 1)]
    heads = [[each.first + DAY * offset for offset in range(missing)] for each in later]
    return Partial(period, min(own), period.last) if _are_usually_filled(heads, days) else None


def partial_end(period: Period, days: Collection[date], today: date) -> Partial | None:
    own = [day for day in days if day in period]
    if today in period:
        # Rows that come on most days and then stop were not loaded yet. Rare rows just have gaps.
        is_daily = bool(own) and 2 * len(own) > (max(own) - period.first).days
        return Partial(period, period.first, min(max(own) if is_daily else today, today - DAY), is_running=True)
    missing = (period.last - max(own)).days if own else 0
    earlier = [period.shifted(-count) for count in range(1, _NEIGHBOURS + 1)]
    # Counted from both ends, since months differ in length: rows that are all dated the 1st must not fill a tail.
    tails = [[p.last - DAY * n for n in range(min(missing, p.days - period.days + missing))] for p in earlier]
    return Partial(period, period.first, max(own)) if _are_usually_filled(tails, days) else None


def _are_usually_filled(stretches: Sequence[Sequence[date]], days: Collection[date]) -> bool:
    """Whether other periods have rows on those days. A week that ends on Friday is whole if all weeks do."""
    first, last = min(days, default=date.max), max(days, default=date.min)
    known = [stretch for stretch in stretches if stretch and first <= max(stretch) and min(stretch) <= last]
    return bool(known) and sum(any(day in days for day in stretch) for stretch in known) >= _MOST * len(known)
