"""A measure by label, or by period."""

from dataclasses import dataclass
from typing import Any

from recall.core.periods import Period, Unit, read_day, read_period
from recall.insight.cells import exact_text
from recall.insight.figures import Group, Number
from recall.insight.formats import formatted
from recall.insight.subject import Subject, unsuitable
from recall.insight.times import month_number, period_of

_FEWEST_MONTHS = 4


@dataclass(frozen=True)
class Point:
    label: Any
    value: Number
    rows: int
    period: Period | None = None

    @property
    def when(self) -> str:
        is_a_start = self.period and self.label == self.period.label
        return str(self.period if is_a_start else self.label)


def by_label(subject: Subject, label: int, measure: int | None) -> list[Point]:
    groups = subject.figures.groups(label, measure)
    return [Point(group.key, _value(subject, group, measure), group.count) for group in groups]


def by_period(subject: Subject, time: int, measure: int | None) -> list[Point]:
    """In order of time. Single events are gathered by month, or by day if they span only a few."""
    output, unit = subject.shape.layout.outputs[time], subject.shape.units[time]
    if _holds_events(subject, time):
        groups, unit = _gathered(subject, time, measure)
    else:
        groups = subject.figures.groups(time, measure)
    points = []
    for group in (group for group in groups if group.key is not None):
        period = period_of(group.key, unit, output) if unit else None
        label = formatted(group.key, unit) if unit else group.key
        points.append(Point(label, _value(subject, group, measure), group.count, period))
    if all(point.period for point in points):
        return sorted(points, key=lambda point: point.period or 0)
    return sorted(points, key=lambda point: (month_number(point.label), point.label))


def in_order(subject: Subject, time: int) -> list[tuple[Any, ...]]:
    """The rows that have a time, the earliest first."""
    output, unit = subject.shape.layout.outputs[time], subject.shape.units[time]
    rows = [row for row in subject.result.rows if row[time] is not None]
    return sorted(
        rows, key=lambda row: (unit and period_of(row[time], unit, output)) or (month_number(row[time]), row[time])
    )


def _holds_events(subject: Subject, time: int) -> bool:
    first = next(row[time] for row in subject.result.rows if row[time] is not None)
    is_raw = not subject.shape.layout.is_grouped and subject.shape.units[time] in (None, "day")
    return is_raw and read_day(first) is not None


def _gathered(subject: Subject, time: int, measure: int | None) -> tuple[list[Group], Unit | None]:
    days, months = ([g for g in subject.figures.groups(time, measure, length) if g.key] for length in (10, 7))
    if not all(read_period(exact_text(day.key)) for day in days):
        return days, None
    if len(months) >= _FEWEST_MONTHS and (measure is None or any(day.count > 1 for day in days)):
        return months, "month"
    return (days, "day") if len(days) > 1 else (subject.figures.groups(time, measure, 16), None)


def _value(subject: Subject, group: Group, measure: int | None) -> Number:
    if group.count == 1 or subject.shape.adds(measure) is not False:
        return group.total
    if subject.shape.layout.is_grouped:
        reason = f"Several rows have the same label, and their {subject.name(measure)} cannot be added up."
        raise unsuitable(reason, "Ask for it by that label alone.")
    return group.total / group.count


def series_name(subject: Subject, measure: int | None, points: list[Point]) -> str:
    """What the points are, which is not what the rows are where several were averaged."""
    is_averaged = subject.shape.adds(measure) is False and any(point.rows > 1 for point in points)
    return "average " * is_averaged + subject.name(measure)
