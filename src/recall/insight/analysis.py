"""Findings about a result, worked out by code."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from recall.core.errors import RecallError
from recall.core.findings import Finding
from recall.core.parts import Analysis
from recall.core.queries import Result
from recall.core.words import counted, terms
from recall.insight.cells import capitalized
from recall.insight.figures import Moments, quantiles, total_of
from recall.insight.series import by_label
from recall.insight.subject import Subject, unsuitable
from recall.insight.trends import trend

_MOST_MEASURES = 6
_MOST_NAMED = 3
_MOST_KEPT, _MOST_OUTLIERS = 20, 100
_FEWEST_FOR_QUARTILES = 4
_FENCE = 1.5


def analyse(subject: Subject, analysis: Analysis) -> list[Finding]:
    """Raises `unsuitable_rows`, saying what they lack."""
    if not subject.result.rows:
        raise unsuitable("There are no rows.", "Check the query's filters.")
    return _ANALYSES[analysis](subject)


def unasked_findings(subject: Subject) -> list[Finding]:
    """Only what is sure to mean something. Nothing is said of rows that were cut off."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    if result.truncated or len(result.rows) < 2 or measure is None or subject.is_cohort_table:
        return []
    found, crossed = _summary(subject, is_asked=False), subject.crossed
    is_meant = len(shape.of("measure")) == 1 or terms(subject.question) & terms(result.columns[measure])
    with suppress(RecallError):
        if shape.of("category") and shape.adds(measure) and not (crossed and shape.roles[crossed[-1]] == "time"):
            found += _contributors(subject)
        elif len(crossed) == 1 and crossed == shape.of("time") and shape.units[crossed[0]] and is_meant:
            found += trend(subject)
    return found


def _summary(subject: Subject, *, is_asked: bool = True) -> list[Finding]:
    columns = sorted(subject.shape.of("measure"), key=lambda column: column != subject.measure)[:_MOST_MEASURES]
    found = [(column, subject.figures.moments(column)) for column in columns]
    count = subject.figures.row_count()
    described = [_described(subject, column, moments, is_asked) for column, moments in found if moments]
    return described or [
        Finding("summary", f"{counted(count, 'row')}, with no amounts to add up.", "", {"count": count})
    ]


def _described(subject: Subject, column: int, moments: Moments, is_asked: bool) -> Finding:
    name, adds = capitalized(subject.name(column)), subject.shape.adds(column)
    first, median, third = quantiles(subject.figures, column, moments.count, (0.25, 0.5, 0.75))
    total = {} if adds is False else {"total": moments.total}
    values = {"count": moments.count, **total, "mean": moments.mean, "median": median, "q1": first, "q3": third}
    values |= {"min": moments.minimum, "max": moments.maximum}
    said = {key: subject.said(column, value) for key, value in values.items()}
    rows = counted(moments.count, "row")
    if moments.deviation is None:
        text = f"{name} is {said['min']}."
    elif adds is False and subject.shape.layout.is_grouped:  # The mean of the groups' averages is not the average.
        text = (
            f"{name} ranges from {said['min']} to {said['max']} over {rows}, and the median row has {said['median']}."
        )
    else:
        text = (
            f"{name}, over {rows}: "
            + (f"{said['total']} in all, " if adds or (total and is_asked) else "")
            + f"{said['mean']} on average (median {said['median']}, standard deviation "
            + f"{subject.said(column, moments.deviation)}), from {said['min']} to {said['max']}."
        )
    return Finding("summary", text, subject.result.columns[column], values | {"std": moments.deviation})


def _contributors(subject: Subject) -> list[Finding]:
    label, measure = subject.label, subject.measure
    if label is None or subject.shape.adds(measure) is False or subject.is_cohort_table:
        raise unsuitable("Shares need a label, and an amount that can be added up.")
    points = sorted(by_label(subject, label, measure), key=lambda point: -point.value)
    total = total_of([point.value for point in points])
    if len(points) < 2 or total <= 0 or points[-1].value < 0:
        raise unsuitable("Shares need two labels or more, and no negative amounts.")
    top = [{"label": p.label, "value": p.value, "percent": 100 * float(p.value) / float(total)} for p in points]
    named = ", ".join(
        f"{subject.said(label, each['label'])} {subject.said(measure, each['value'])} ({each['percent']:.1f}%)"
        for each in top[:_MOST_NAMED]
    )
    text = f"The largest shares of the {subject.name(measure)} in these rows ({subject.said(measure, total)}): {named}."
    column = "" if measure is None else subject.result.columns[measure]
    return [Finding("contributors", text, column, {"total": total, "groups": len(points), "top": top[:_MOST_KEPT]})]


def _outliers(subject: Subject) -> list[Finding]:
    column = subject.measure
    moments = None if column is None else subject.figures.moments(column)
    if column is None or moments is None or moments.count < _FEWEST_FOR_QUARTILES:
        raise unsuitable(f"Outliers need a column with at least {_FEWEST_FOR_QUARTILES} amounts.")
    first, third = quantiles(subject.figures, column, moments.count, (0.25, 0.75))
    low, high = first - _FENCE * (third - first), third + _FENCE * (third - first)
    count, rows = subject.figures.outside(column, low, high, _MOST_OUTLIERS)
    text = (
        f"By IQR, {subject.name(column)} has {counted(count, 'outlier') if count else 'no outliers'} among "
        f"{moments.count:,} values, outside {subject.said(column, low)} to {subject.said(column, high)}."
    )
    columns, label = subject.result.columns, next(iter(subject.shape.of("identifier")), subject.label)
    named = (
        subject.said(column, row[column])
        + ("" if label is None else f" ({subject.name(label)} {subject.said(label, row[label])})")
        for row in rows[:_MOST_NAMED]
    )
    bounds = {"q1": first, "q3": third, "iqr": third - first, "low": low, "high": high}
    values = {"count": count, "of": moments.count, **bounds}
    listed = {"columns": columns, "formats": subject.shape.formats, "rows": rows}
    farthest = f" The farthest: {', '.join(named)}." if rows else ""
    return [Finding("outliers", text + farthest, columns[column], values | listed)]


def listed_rows(findings: Sequence[Finding]) -> list[Result]:
    """The rows that findings point at, as tables to show."""
    tables = []
    for found in (each for each in findings if each.kind == "outliers" and each.values["rows"]):
        columns, rows, count = (found.values[key] for key in ("columns", "rows", "count"))
        title = f"The {len(rows)} farthest of {count:,} outliers" if count > len(rows) else "Outliers"
        tables.append(Result("", columns, [], rows, False, 0, title=title, formats=found.values["formats"]))
    return tables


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
    "trend": trend,
    "contributors": _contributors,
    "outliers": _outliers,
    "quality": _quality,
}
