"""Charts of how single values are spread."""

import math
from collections import defaultdict
from dataclasses import replace

from recall.core.findings import Finding
from recall.core.words import counted, name_words, word_set
from recall.insight.cells import is_number
from recall.insight.figures import RowFigures, quantiles
from recall.insight.series import in_order
from recall.insight.subject import Subject, unsuitable
from recall.insight.vega.specs import (
    BLUE,
    MOST_BARS,
    MOST_POINTS,
    PALETTE,
    RED,
    Chart,
    chart_of,
    coloured,
    cut_off,
    field_names,
    label_of,
    legend,
    number_axis,
    text_axis,
    title_of,
)

_BINS, _MOST_USUAL = 20, 1000
_BIN_WORDS = word_set("band bin bracket bucket range")


def scatter(subject: Subject) -> Chart:
    shape, rows = subject.shape, subject.result.rows
    measures = shape.of("measure")
    across = (shape.of("time") or shape.of("category", "identifier"))[:1]
    columns = measures[:2] if len(measures) > 1 else [*across, *measures]
    if len(columns) < 2:
        raise unsuitable("A scatter chart needs two columns, one of them an amount.")
    labels = [column for column in shape.of("category") if column not in columns][:1]
    names = field_names([subject.result.columns[column] for column in (*columns, *labels)])
    kept = [row for row in rows if is_number(row[columns[1]]) and row[columns[0]] is not None]
    is_numeric, form = len(measures) > 1, shape.formats[columns[0]]
    points = [
        (
            row[columns[0]] if is_numeric else label_of(row[columns[0]], form),
            row[columns[1]],
            *(label_of(row[c]) for c in labels),
        )
        for row in kept[:MOST_POINTS]
    ]
    free = {"scale": {"zero": False}}
    encoding: Chart = {"x": number_axis(names[0]) | free if is_numeric else text_axis(names[0])}
    encoding["y"] = number_axis(names[1]) | free
    if labels and len({point[2] for point in points}) <= len(PALETTE):
        encoding["color"] = legend(names[2])
    elif labels:
        encoding["detail"] = {"field": names[2], "type": "nominal"}
    remark = f"The first {len(points):,} rows only" if subject.result.truncated or len(points) < len(kept) else ""
    return chart_of({"type": "point", "filled": True, "size": 55}, names, points, encoding, remark)


def histogram(subject: Subject) -> Chart:
    columns, rows_given = subject.result.columns, subject.result.rows
    is_counted = len(columns) == 2 and subject.shape.roles[1] == "measure" and len(rows_given) <= MOST_BARS
    first_output = subject.shape.layout.outputs[0]
    is_binned = first_output.is_group and first_output.kind == "value" and not first_output.stored_as
    if is_counted and (is_binned or _BIN_WORDS.intersection(name_words(columns[0]))):  # The query has made the bins.
        binned = field_names(columns)
        bars = [(label_of(row[0]), row[1]) for row in rows_given if is_number(row[1])]
        return chart_of({"type": "bar"}, binned, bars, {"x": text_axis(binned[0]), "y": number_axis(binned[1])})
    column = subject.measure
    moments = None if column is None else subject.figures.moments(column)
    if column is None or moments is None:
        raise unsuitable("A histogram needs a column of amounts.", "Ask for a bar chart.")
    low, high = float(moments.minimum), float(moments.maximum)
    first, third = quantiles(subject.figures, column, moments.count, (0.25, 0.75))
    # A few far values would squeeze all the others into one bar, so they share the last.
    top = min(high, third + 3 * (third - first)) if third > first and moments.count > _BINS else high
    step = _round_step((top - low) / min(_BINS, math.ceil(math.sqrt(moments.count)) + 1) or abs(low) / 10 or 1)
    step = max(step, 1) if isinstance(moments.total, int) else step
    edges = [round(place * step, 12) for place in range(math.floor(low / step), math.floor(top / step) + 1)]
    rows = [(edge, count, edge + step) for edge, count in zip(edges, subject.figures.bins(column, edges), strict=True)]
    names = field_names([subject.result.columns[column], "rows", "below"])
    encoding = {
        "x": number_axis(names[0]) | {"bin": {"binned": True, "step": step}},
        "x2": {"field": names[2]},
        "y": number_axis(names[1]) | {"axis": {"tickMinStep": 1}},
    }
    remark = f"The last bar holds every value from {edges[-1]:,g} to {high:,g}" if high >= edges[-1] + step else ""
    chart = chart_of({"type": "bar"}, names, rows, encoding, remark)
    chart["title"]["text"] = f"Distribution of {title_of(names[0]).lower()}"
    return chart


def _round_step(rough: float) -> float:
    magnitude = 10 ** math.floor(math.log10(rough))
    return float(next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= rough))


def box(subject: Subject) -> Chart:
    """Each box is given as its five figures. Their own quartiles are those same figures, so no row is needed."""
    result, measure = subject.result, subject.measure
    labels = [*subject.shape.of("category"), *(time for time in subject.shape.of("time") if subject.shape.units[time])]
    counts = {column: len({row[column] for row in result.rows}) for column in labels}
    label = next((column for column in labels if counts[column] <= min(MOST_BARS, len(result.rows) / 2)), None)
    if measure is None or len(result.rows) < 2:
        raise unsuitable("A box plot needs single rows with an amount.", "Ask for the rows behind the totals.")
    groups = defaultdict(list)
    for row in in_order(subject, label) if label in subject.shape.of("time") and label is not None else result.rows:
        groups["All rows" if label is None else label_of(row[label], subject.format(label))].append(row)
    points = []
    for name, rows in groups.items():
        if moments := (figures := RowFigures(replace(result, rows=rows))).moments(measure):
            points += [(name, each) for each in quantiles(figures, measure, moments.count, (0, 0.25, 0.5, 0.75, 1))]
    names = field_names(["rows" if label is None else result.columns[label], result.columns[measure]])
    across = text_axis(names[0]) | ({"title": None} if label is None else {})
    encoding = {"y": across, "x": number_axis(names[1], subject.format(measure)) | {"scale": {"zero": False}}}
    mark = {"type": "boxplot", "extent": "min-max", "size": 18, "rule": {"color": BLUE}, "median": {"color": "#fff"}}
    remark = ". ".join(filter(None, [cut_off(subject), "The median, the middle half, and the whole range"]))
    chart = chart_of(mark, names, points, encoding, remark)
    chart["height"] = 34 * max(len(groups), 2)
    if label is None:
        chart["title"]["text"] = f"Distribution of {title_of(names[1]).lower()}"
    return chart


def outliers_chart(subject: Subject, finding: Finding) -> Chart:
    """Every row as a point, in order of time if it has one, with the outliers marked."""
    result, shape, found = subject.result, subject.shape, finding.values
    measure = result.columns.index(finding.column)
    across = next(iter(subject.crossed or shape.of("time", "identifier", "category")), None)
    rows = [*result.rows, *(row for row in found["rows"] if result.truncated and row not in result.rows)]
    is_timed = across is not None and shape.roles[across] == "time"
    rows = in_order(replace(subject, result=replace(result, rows=rows)), across or 0) if is_timed else rows
    # Outliers that lie past the rows in hand would all be drawn last, unless the axis is one of numbers.
    is_numbered = result.truncated and not is_timed and across is not None and all(is_number(r[across]) for r in rows)
    points, every = [], math.ceil(len(rows) / _MOST_USUAL)
    for place, row in enumerate((row for row in rows if is_number(row[measure])), 1):
        is_far = not found["low"] <= float(row[measure]) <= found["high"]
        if is_far or place % every == 0:
            label = str(place) if across is None else label_of(row[across], shape.formats[across])
            points.append(
                (row[across or 0] if is_numbered else label, row[measure], "Outlier" if is_far else "Other rows")
            )
    points = points[:MOST_POINTS]
    names = field_names(["row" if across is None else result.columns[across], finding.column, "kind"])
    marking = coloured(names[2], {"Outlier": RED, "Other rows": BLUE})
    shapes = marking | {"scale": marking["scale"] | {"range": ["diamond", "circle"]}}
    encoding = {"x": text_axis(names[0]), "y": number_axis(names[1], subject.format(measure)), "color": marking}
    encoding["x"]["axis"] |= {"ticks": False, "labels": is_timed or len(points) <= MOST_BARS}
    if is_numbered:
        encoding["x"] = number_axis(names[0], "d") | {"scale": {"zero": False}}
    low, high = (subject.said(measure, found[end]) for end in ("low", "high"))
    remark = f"{counted(found['count'], 'row')} outside {low} to {high}"
    remark += ". Only some of the other rows are drawn" * (result.truncated or every > 1)
    chart = chart_of({"type": "point", "filled": True, "size": 60}, names, points, encoding | {"shape": shapes}, remark)
    chart["title"]["text"] = f"Outliers in {title_of(names[1]).lower()}"
    return chart
