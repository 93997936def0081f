"""How a measure moved over time, comparing only like with like."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from recall.core.findings import Finding
from recall.core.periods import read_day
from recall.core.words import counted
from recall.insight.cells import capitalized
from recall.insight.figures import Number, RowFigures, total_of
from recall.insight.formats import formatted, signed
from recall.insight.partial import Partial, partial_end, partial_start
from recall.insight.series import Point, by_period, series_name
from recall.insight.shape import with_one_period
from recall.insight.subject import Subject, unsuitable


@dataclass(frozen=True)
class Edges:
    """The first and the last period of some rows, where they are partial."""

    start: Partial | None = None
    end: Partial | None = None
    sentences: tuple[str, ...] = ()
    empty: tuple[Point, ...] = ()
    """The periods before the first row and after the last."""


def edges_of(subject: Subject) -> Edges:
    times = subject.shape.of("time")
    if not times or subject.is_cohort_table:
        return Edges()
    points = by_period(subject, times[0], None) if subject.shape.layout.is_grouped else _points(subject)
    if len(points) < 2 or not (first := points[0].period) or not (last := points[-1].period):
        return Edges()
    covered: Sequence[Sequence[date]] = ()
    if last.unit != "day" and subject.shape.units[times[0]] != last.unit:  # Single events, gathered by month.
        covered = [list(filter(None, (read_day(each.key) for each in subject.figures.groups(times[0], None, 10))))]
    elif last.unit != "day" and subject.coverage:
        covered = subject.coverage.days(first, last)
    empty: tuple[Point, ...] = ()
    if all(covered) and covered:  # A calendar that is joined to the rows may run past them.
        earliest, latest = min(map(min, covered)), max(map(max, covered))
        empty = tuple(p for p in points if p.period and (p.period.last < earliest or p.period.first > latest))
        points = [point for point in points if point not in empty] or points
        first, last = points[0].period or first, points[-1].period or last
    starts = [partial_start(first, set(days)) for days in covered]
    ends = [partial_end(last, set(days), subject.today) for days in covered or [()]]
    start, end = (min(filter(None, own), key=lambda each: each.days, default=None) for own in (starts, ends))
    named = ((start, points[0]), (end, points[-1]))
    return Edges(start, end, tuple(capitalized(each.told(point.when)) for each, point in named if each), empty)


def trend(subject: Subject) -> list[Finding]:
    times, measure = subject.shape.of("time"), subject.measure
    if subject.is_cohort_table or (len(times) > 1 and all(len(str(subject.result.rows[0][t])) <= 4 for t in times)):
        raise unsuitable("The period is spread over several columns.", "Ask for one, such as the month as YYYY-MM.")
    if len(points := _points(subject) if times else []) < 2:
        raise unsuitable("A trend needs a date or a period, with at least two values.")
    if subject.shape.layout.is_top:
        raise unsuitable("The query keeps only its top rows, so periods may be missing.", "Ask for all of them.")
    edges, name, form = edges_of(subject), series_name(subject, measure, points), subject.format(measure)
    points = [point for point in points if all(point.period != each.period for each in edges.empty)]
    column = "" if measure is None else subject.result.columns[measure]
    whole = [
        point for point in points if point.period not in [each.period for each in (edges.start, edges.end) if each]
    ]
    partial = {"partial": [point.label for point in points if point not in whole]}
    latest = None
    if (
        edges.end
        and whole
        and whole[-1:] == points[-2:-1]
        and (pair := _like_for_like(subject, edges.end, *points[-2:]))
    ):
        text = (
            f"Like for like, over the first {counted(edges.end.days, 'day')} of each, {name} {movement(*pair, form)}."
        )
        latest = Finding("change", text, column, _change(*pair) | {"days": edges.end.days})
    if len(whole) < 2:
        told = " ".join([*edges.sentences, latest.text if latest else "There are too few whole periods to compare."])
        return [Finding("trend", told, column, {**(latest.values if latest else {}), **partial})]
    peak = max(whole, key=lambda point: point.value)
    places = [point.period.first.toordinal() for point in whole if point.period]
    steps = [round((place - places[0]) / _length(whole)) for place in places] or range(len(whole))
    slope = statistics.linear_regression(steps, [float(point.value) for point in whole]).slope
    text = (
        f"{capitalized(name)} {movement(whole[0], whole[-1], form)}, "
        f"and was highest in {peak.when} ({formatted(peak.value, form)})."
    )
    if slope * (float(whole[-1].value) - float(whole[0].value)) < 0:
        text += f" Over all its periods it tends {'up' if slope > 0 else 'down'}."
    if len(whole) > 2 and not latest:
        which = "last whole" if edges.end else "last"
        latest = Finding(
            "change",
            f"In the {which} period, {name} {movement(whole[-2], whole[-1], form)}.",
            column,
            _change(*whole[-2:]),
        )
    values = {"periods": len(whole), "slope": slope, "peak": peak.value, "peak_period": peak.label}
    overall = Finding(
        "trend", " ".join([text, *edges.sentences]), column, _change(whole[0], whole[-1]) | values | partial
    )
    return [overall, *filter(None, [latest])]


def movement(old: Point, new: Point, form: str) -> str:
    if old.value == new.value:
        return f"was {formatted(old.value, form)} in both {old.when} and {new.when}"
    span = f"from {formatted(old.value, form)} in {old.when} to {formatted(new.value, form)} in {new.when}"
    size = relative(old.value, new.value, form)
    return f"{'rose' if new.value > old.value else 'fell'} {span}" + (size and f" ({size})")


def relative(old: Number, new: Number, form: str) -> str:
    """A change in percent, or in points between two percents. Empty from zero."""
    if form.endswith("%"):
        return signed(difference(old, new), form)
    return "" if (percent := percent_change(old, new)) is None else f"{percent:+,.1f}%"


def difference(old: Number, new: Number) -> Any:
    return total_of([new, -old])


def percent_change(old: Number, new: Number) -> float | None:
    return 100 * float(difference(old, new)) / abs(float(old)) if old else None


def _points(subject: Subject) -> list[Point]:
    return by_period(subject, subject.shape.of("time")[0], subject.measure)


def _length(points: Sequence[Point]) -> float:
    """In days, on average."""
    unit = points[0].period.unit if points[0].period else "day"
    return {"day": 1, "week": 7, "month": 365.25 / 12, "quarter": 365.25 / 4, "year": 365.25}[unit]


def _change(old: Point, new: Point) -> dict[str, object]:
    ends = {"start": old.label, "first": old.value, "end": new.label, "last": new.value}
    return ends | {"change": difference(old.value, new.value), "percent": percent_change(old.value, new.value)}


def _like_for_like(subject: Subject, end: Partial, before: Point, last: Point) -> tuple[Point, Point] | None:
    """The last period and the one before it, over the same number of days."""
    if end.days < 1 or before.period != (earlier := end.period.shifted(-1)):
        return None
    spans, time = [end.matching(earlier), end.matching(end.period)], subject.shape.of("time")[0]
    if subject.shape.units[time] != end.period.unit:
        days = [(read_day(each.key), each) for each in subject.figures.groups(time, subject.measure, 10)]
        own = [[group for day, group in days if day and first <= day <= stop] for first, stop in spans]
        if not all(own):
            return None
        is_summed = subject.shape.adds(subject.measure) is not False
        totals = [(total_of([each.total for each in groups]), sum(each.count for each in groups)) for groups in own]
        old, new = (total if is_summed else total / count for total, count in totals)
        return replace(before, value=old), replace(last, value=new)
    if not subject.coverage or not (cut := subject.coverage.only_on(spans)) or not cut.rows:
        return None
    cut = cut if cut.columns == subject.result.columns else with_one_period(cut, None)[0]
    if cut.columns != subject.result.columns:
        return None
    points = {each.period: each for each in _points(replace(subject, result=cut, figures=RowFigures(cut)))}
    return (points[earlier], points[end.period]) if {earlier, end.period} <= points.keys() else None
