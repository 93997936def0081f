"""Findings about a result, worked out by code."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

from recall.core.errors import RecallError
from recall.core.findings import Finding
from recall.core.parts import Analysis
from recall.core.queries import Result
from recall.core.words import counted
from recall.insight.cells import capitalized, spoken_name, spoken_text
from recall.insight.figures import Figures, Moments, Number, quantiles, total_of
from recall.insight.series import by_label, by_period
from recall.insight.shape import Shape, is_additive

_MOST_MEASURES = 6
_MOST_NAMED = 3
_MOST_KEPT = 20
_FEWEST_FOR_QUARTILES = 4
_FENCE = 1.5


@dataclass(frozen=True)
class Subject:
    result: Result
    shape: Shape
    figures: Figures
    question: str
    today: date = field(default_factory=date.today)

    @property
    def measure(self) -> int | None:
        return self.shape.measure(self.question)

    @property
    def label(self) -> int | None:
        return self.shape.label(self.question)

    def name(self, column: int | None) -> str:
        return "number of rows" if column is None else spoken_name(self.result.columns[column]) or "value"


def unsuitable(reason: str, hint: str = "Ask for rows that have it.") -> RecallError:
    return RecallError("unsuitable_rows", reason, hint)


def analyse(subject: Subject, analysis: Analysis) -> list[Finding]:
    """Raises `unsuitable_rows`, saying what they lack."""
    if not subject.result.rows:
        raise unsuitable("There are no rows.", "Check the query's filters.")
    return _ANALYSES[analysis](subject)


def _summary(subject: Subject) -> list[Finding]:
    columns = sorted(subject.shape.of("measure"), key=lambda column: column != subject.measure)[:_MOST_MEASURES]
    found = [(column, subject.figures.moments(column)) for column in columns]
    count = subject.figures.row_count()
    described = [_described(subject, column, moments) for column, moments in found if moments]
    return described or [
        Finding("summary", f"{counted(count, 'row')}, with no amounts to add up.", "", {"count": count})
    ]


def _described(subject: Subject, column: int, moments: Moments) -> Finding:
    name = subject.result.columns[column]
    first, median, third = quantiles(subject.figures, column, moments.count, (0.25, 0.5, 0.75))
    total = {"total": moments.total} if is_additive(name) else {}
    values = {"count": moments.count, **total, "mean": moments.mean, "median": median, "q1": first, "q3": third}
    values |= {"min": moments.minimum, "max": moments.maximum}
    said = {key: spoken_text(value) for key, value in values.items()}
    text = f"{capitalized(subject.name(column))} is {said['min']}."
    if moments.deviation is not None:
        text = (
            f"{capitalized(subject.name(column))}, over {counted(moments.count, 'row')}: "
            + (f"{said['total']} in all, " if total else "")
            + f"{said['mean']} on average (median {said['median']}, standard deviation "
            + f"{spoken_text(moments.deviation)}), from {said['min']} to {said['max']}."
        )
    return Finding("summary", text, name, values | {"std": moments.deviation})


def _trend(subject: Subject) -> list[Finding]:
    times, measure = subject.shape.of("time"), subject.measure
    if len(times) > 1 and all(len(str(subject.result.rows[0][time])) <= 4 for time in times[:2]):
        raise unsuitable("The period is spread over several columns.", "Ask for one, such as the month as YYYY-MM.")
    points = by_period(subject.result, subject.figures, times[0], measure) if times else []
    if len(points) < 2:
        raise unsuitable("A trend needs a date or a period, with at least two values.")
    name = subject.name(measure)
    (start, first), (before, previous), (end, last) = points[0], points[-2], points[-1]
    peak_period, peak = max(points, key=lambda point: point[1])
    slope = statistics.linear_regression(range(len(points)), [float(value) for _, value in points]).slope
    column = "" if measure is None else subject.result.columns[measure]
    text = (
        f"{capitalized(name)} {_movement(first, start, last, end)}, "
        f"and was highest in {peak_period} ({spoken_text(peak)})."
    )
    if slope * (float(last) - float(first)) < 0:
        text += f" Over all its periods it tends {'up' if slope > 0 else 'down'}."
    values = {"periods": len(points), "slope": slope, "peak": peak, "peak_period": peak_period}
    latest = f"In the last period, {name} {_movement(previous, before, last, end)}."
    if subject.today.isoformat().startswith(str(end)):
        text += f" {end} is not over yet."
    return [
        Finding("trend", text, column, _change(first, start, last, end) | values),
        *([Finding("change", latest, column, _change(previous, before, last, end))] if len(points) > 2 else []),
    ]


def _change(old: Number, start: object, new: Number, end: object) -> dict[str, object]:
    difference = total_of([new, -old])
    percent = 100 * float(difference) / abs(float(old)) if old else None
    return {"start": start, "first": old, "end": end, "last": new, "change": difference, "percent": percent}


def _movement(old: Number, start: object, new: Number, end: object) -> str:
    if old == new:
        return f"was {spoken_text(old)} in both {start} and {end}"
    percent = _change(old, start, new, end)["percent"]
    span = f"from {spoken_text(old)} in {start} to {spoken_text(new)} in {end}"
    return f"{'rose' if new > old else 'fell'} {span}" + ("" if percent is None else f" ({percent:+,.1f}%)")


def _contributors(subject: Subject) -> list[Finding]:
    label, measure = subject.label, subject.measure
    if label is None or (measure is not None and not is_additive(subject.result.columns[measure])):
        raise unsuitable("Shares need a label, and an amount that can be added up.")
    points = sorted(by_label(subject.result, subject.figures, label, measure), key=lambda point: -point[1])
    total = total_of([value for _, value in points])
    if len(points) < 2 or total <= 0 or points[-1][1] < 0:
        raise unsuitable("Shares need two labels or more, and no negative amounts.")
    top = [{"label": key, "value": value, "percent": 100 * float(value) / float(total)} for key, value in points]
    named = ", ".join(
        f"{spoken_text(each['label'], subject.result.columns[label])} {spoken_text(each['value'])} "
        f"({each['percent']:.1f}%)"
        for each in top[:_MOST_NAMED]
    )
    text = f"The largest shares of the {subject.name(measure)} in these rows ({spoken_text(total)}): {named}."
    column = "" if measure is None else subject.result.columns[measure]
    return [Finding("contributors", text, column, {"total": total, "groups": len(points), "top": top[:_MOST_KEPT]})]


def _outliers(subject: Subject) -> list[Finding]:
    column = subject.measure
    moments = None if column is None else subject.figures.moments(column)
    if column is None or moments is None or moments.count < _FEWEST_FOR_QUARTILES:
        raise unsuitable(f"Outliers need a column with at least {_FEWEST_FOR_QUARTILES} amounts.")
    first, third = quantiles(subject.figures, column, moments.count, (0.25, 0.75))
    low, high = first - _FENCE * (third - first), third + _FENCE * (third - first)
    count, rows = subject.figures.outside(column, low, high, _MOST_KEPT)
    text = (
        f"By IQR, {subject.name(column)} has {counted(count, 'outlier') if count else 'no outliers'} among "
        f"{moments.count:,} values, outside {spoken_text(low)} to {spoken_text(high)}."
    )
    columns, label = subject.result.columns, next(iter(subject.shape.of("identifier")), subject.label)
    named = (
        spoken_text(row[column])
        + ("" if label is None else f" ({subject.name(label)} {spoken_text(row[label], 'id')})")
        for row in rows[:_MOST_NAMED]
    )
    bounds = {"q1": first, "q3": third, "iqr": third - first, "low": low, "high": high}
    values = {"count": count, "of": moments.count, **bounds}
    farthest = f" The farthest: {', '.join(named)}." if rows else ""
    return [Finding("outliers", text + farthest, columns[column], values | {"rows": rows})]


def _quality(subject: Subject) -> list[Finding]:
    if len(subject.result.rows) == len(subject.result.columns) == 1 and not subject.result.truncated:
        raise unsuitable("There is only one value.", "Ask for the rows behind it.")
    count, (empty, repeats) = subject.figures.row_count(), subject.figures.gaps()
    missing = {name: gaps for name, gaps in zip(subject.result.columns, empty, strict=True) if gaps}
    # Masked values all look alike, so rows that differ only there would pass for repeats.
    is_comparable = all(warning.code != "masked" for warning in subject.result.warnings)
    problems = [f"{name} is empty in {gaps:,} ({100 * gaps / count:.1f}%)" for name, gaps in missing.items()]
    problems += [f"{repeats:,} repeat another row"] if repeats and is_comparable else []
    variants = _spelling_variants(subject)
    problems += [f"{name} has both {one!r} and {other!r}" for name, (one, other) in variants.items()]
    text = f"Of {counted(count, 'row')}, {'; '.join(problems) or 'none has an empty value'}."
    values = {"count": count, "empty": missing, "repeats": repeats if is_comparable else None, "variants": variants}
    return [Finding("quality", text, "", values)]


def _spelling_variants(subject: Subject) -> dict[str, tuple[str, str]]:
    """For each column, two of the shown values that differ only in letter case or spaces."""
    found = {}
    for column in subject.shape.of("category"):
        spellings: dict[str, str] = {}
        for value in (row[column] for row in subject.result.rows if isinstance(row[column], str)):
            if (first := spellings.setdefault(" ".join(value.lower().split()), value)) != value:
                found[subject.result.columns[column]] = (first[:80], value[:80])
    return found


_ANALYSES: Mapping[Analysis, Callable[[Subject], list[Finding]]] = {
    "summary": _summary,
    "trend": _trend,
    "contributors": _contributors,
    "outliers": _outliers,
    "quality": _quality,
}
