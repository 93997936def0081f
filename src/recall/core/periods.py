"""Days, weeks, months, quarters and years of the calendar."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

Unit = Literal["day", "week", "month", "quarter", "year"]
DAY = timedelta(days=1)

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_LABEL = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?|[- ]?Q([1-4])|[- ]?W(\d\d?))?|Q([1-4])[- ](\d{4})", re.IGNORECASE)
# Outside these, a date is a placeholder such as 9999-12-31, and has no neighbours.
_YEARS = range(1000, 9000)


@dataclass(frozen=True, order=True)
class Period:
    first: date
    unit: Unit

    @classmethod
    def holding(cls, day: date, unit: Unit) -> "Period":
        """A week starts on Monday."""
        if months := _MONTHS.get(unit):
            return cls(day.replace(month=day.month - (day.month - 1) % months, day=1), unit)
        return cls(day - DAY * day.weekday() if unit == "week" else day, unit)

    def shifted(self, count: int) -> "Period":
        if months := _MONTHS.get(self.unit):
            year, month = divmod(self.first.year * 12 + self.first.month - 1 + count * months, 12)
            return Period(date(year, month + 1, 1), self.unit)
        return Period(self.first + DAY * count * (7 if self.unit == "week" else 1), self.unit)

    @property
    def year_earlier(self) -> "Period":
        """A day or a week goes back 52 weeks, so that it falls on the same weekdays."""
        return self.shifted(-{"day": 364, "week": 52, "month": 12, "quarter": 4, "year": 1}[self.unit])

    @property
    def last(self) -> date:
        return self.shifted(1).first - DAY

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    @property
    def label(self) -> str:
        """A week goes by its first day."""
        if self.unit == "quarter":
            return f"{self.first.year}-Q{(self.first.month + 2) // 3}"
        return self.first.isoformat()[: {"year": 4, "month": 7}.get(self.unit)]

    def __str__(self) -> str:
        return f"the week of {self.label}" if self.unit == "week" else self.label


def read_period(label: str) -> Period | None:
    """From 2026, 2026-Q1, Q1 2026, 2026-01, 2026-W05 or 2026-01-31."""
    if not (found := _LABEL.fullmatch(label.strip())) or (year := int(found[1] or found[7])) not in _YEARS:
        return None
    month, day, quarter, week = (found[2], found[3], found[4] or found[6], found[5])
    with suppress(ValueError):
        if week:
            return Period(date.fromisocalendar(year, int(week), 1), "week")
        if quarter:
            return Period(date(year, 3 * int(quarter) - 2, 1), "quarter")
        return Period(date(year, int(month or 1), int(day or 1)), "day" if day else "month" if month else "year")
    return None


def read_day(cell: object) -> date | None:
    """The day of a date, of a time, or of either as ISO text."""
    period = read_period(str(cell)[:10])
    return period.first if period and period.unit == "day" else None
