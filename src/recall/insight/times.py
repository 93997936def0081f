"""Reads a column's cells as periods of the calendar."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from recall.core.layout import Output
from recall.core.periods import Period, Unit, read_day, read_period
from recall.core.words import words
from recall.insight.cells import exact_text, is_number

_MONTH_NAMES = words("january february march april may june july august september october november december")
_MONTHS = {spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])}
_WEEK_STARTS = {"%W": "1", "%U": "0"}
_FEWEST_TO_TELL = 3
_COARSEST_FIRST: tuple[Unit, ...] = ("year", "quarter", "month")


def month_number(value: object) -> int:
    """0 unless it is a month's English name."""
    return _MONTHS.get(str(value).strip().lower(), 0)


def unit_of(cells: Sequence[Any], output: Output) -> Unit | None:
    """The period that each cell stands for. None for instants, and for parts of a date such as the weekday."""
    if output.grain == "hour" or not all(map(_is_at_midnight, cells)):
        return None
    days = set(map(read_day, cells))
    if None in days:
        units = {period.unit if period else None for period in (_labelled(cell, output) for cell in set(cells))}
        return units.pop() if len(units) == 1 else None
    if output.grain not in (None, "day") or not (dates := sorted(filter(None, days))):
        return output.grain
    starts = (u for u in _COARSEST_FIRST if all(Period.holding(day, u).first == day for day in dates))
    if len(dates) > 1 and (unit := next(starts, None)):
        return "month" if unit == "quarter" and len(dates) < _FEWEST_TO_TELL else unit
    gaps = {(day - dates[0]).days for day in dates}
    is_weekly = len(dates) >= _FEWEST_TO_TELL and 7 in gaps and all(gap % 7 == 0 for gap in gaps)
    return "week" if is_weekly else "day"


def period_of(cell: Any, unit: Unit, output: Output) -> Period | None:
    return Period(day, unit) if (day := read_day(cell)) else _labelled(cell, output)


def _labelled(cell: Any, output: Output) -> Period | None:
    text, pattern = str(int(cell)) if is_number(cell) and cell == int(cell) else str(cell), output.pattern
    if "%Y" in pattern and output.grain in ("day", "week", "month"):
        weekday = next((day for code, day in _WEEK_STARTS.items() if code in pattern), "")
        with suppress(ValueError):
            read = datetime.strptime(f"{text} {weekday}", f"{pattern} {'%w' if weekday else ''}")
            return Period(read.date(), output.grain)
    if output.grain == "week":
        return read_period(f"{text[:4]}-W{text[-2:]}") if len(text) > len("2026") else None
    return read_period(text)


def _is_at_midnight(cell: Any) -> bool:
    return read_day(cell) is None or exact_text(cell)[11:19] in ("", "00:00:00", "00:00")
