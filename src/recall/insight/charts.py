"""Charts as Vega-Lite. A chart holds its own data, and never code or an address."""

import math
import re
from collections.abc import Sequence
from typing import Any

from recall.core.parts import ChartKind
from recall.core.words import clipped, counted, name_words, terms, word_set
from recall.insight.analysis import Subject, unsuitable
from recall.insight.cells import capitalized, exact_text, is_number, spoken_name, spoken_text
from recall.insight.figures import RowFigures, quantiles, total_of
from recall.insight.series import by_label, by_period
from recall.insight.shape import is_additive

Chart = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
_MOST_BARS, _MOST_POINTS, _BINS = 40, 5000, 20
_MOST_UPRIGHT, _LONGEST_UPRIGHT, _LONGEST_LABEL = 8, 12, 60
_BIN_WORDS = word_set("band bin bracket bucket range")
_CONFIG = {
    "mark": {"color": PALETTE[0], "tooltip": True},
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "offset": 14},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titlePadding": 8, "labelLimit": 220, "gridOpacity": 0.5},
    "legend": {"labelFontSize": 12, "titleFontSize": 12, "labelLimit": 260},
}


def make_chart(subject: Subject, kind: ChartKind, title: str = "") -> Chart:
    """Raises `unsuitable_rows` if this kind of chart cannot show them truthfully."""
    if not subject.result.rows:
        raise unsuitable("There are no rows to draw.", "Check the query's filters.")
    draw = {"bar": _bar, "line": _line, "pie": _pie, "scatter": _scatter, "histogram": _histogram}
    chart = draw[default_kind(subject) if kind == "auto" else kind](subject)
    chart["title"]["text"] = title[:200] or chart["title"]["text"]
    frame = {"$schema": "https://vega.github.io/schema/vega-lite/v6.json", "width": 560, "height": 300}
    return frame | chart | {"config": {**_CONFIG, "range": {"category": list(PALETTE)}}}


def default_kind(subject: Subject) -> ChartKind:
    shape, count = subject.shape, len(subject.result.rows)
    if count > 1 and shape.of("time") and (len(shape.of("category")) <= 1 or not shape.of("measure")):
        return "line"
    if count <= _MOST_BARS and (subject.label is not None or count == 1):
        return "bar"
    if len(shape.of("measure")) > 1 and count > 1:
        return "scatter"
    return "bar" if shape.of("category") or not shape.of("measure") else "histogram"


def kind_of(chart: Chart) -> str:
    mark = chart["mark"]["type"]
    return "histogram" if "x2" in chart["encoding"] else {"arc": "pie", "point": "scatter"}.get(mark, str(mark))


def _bar(subject: Subject) -> Chart:
    if split := _split_by_series(subject):
        names, rows = split
        label, value, series = names
        encoding = {"x": _text_axis(label), "y": _number_axis(value), "color": _legend(series)}
        if not is_additive(value) or series == "figure":  # Only parts of one whole are stacked.
            encoding["xOffset"] = {"field": series}
        return _chart({"type": "bar"}, names, rows, encoding, _cut_off(subject))
    names, points, is_timed = _points(subject)
    remark = ""
    if len(points) > _MOST_BARS and not is_timed:
        remark = f"The {_MOST_BARS} largest of {len(points):,}"
        points = sorted(points, key=lambda point: -point[1])[:_MOST_BARS]
    is_upright = is_timed or (len(points) <= _MOST_UPRIGHT and all(len(key) <= _LONGEST_UPRIGHT for key, _ in points))
    across, along = ("x", "y") if is_upright else ("y", "x")
    encoding = {across: _text_axis(names[0]), along: _number_axis(names[1])}
    chart = _chart({"type": "bar", "cornerRadiusEnd": 3}, names, points, encoding, remark)
    return chart if is_upright else chart | {"height": 22 * max(len(points), 4)}


def _line(subject: Subject) -> Chart:
    rows: Sequence[Sequence[Any]]
    names, rows = _split_by_series(subject) or _points(subject, over_time=True)[:2]
    labels = {row[0] for row in rows}
    is_daily = len(labels) > _MOST_BARS and all(re.fullmatch(r"\d{4}-\d\d-\d\d", label) for label in labels)
    encoding = {"x": _text_axis(names[0]), "y": _number_axis(names[1])}
    if is_daily:
        encoding["x"] = {"field": names[0], "type": "temporal", "title": _title(names[0]), "scale": {"type": "utc"}}
    if len(names) > 2:
        encoding["color"] = _legend(names[2])
    remark = _cut_off(subject) if len(names) > 2 else ""
    return _chart({"type": "line", "point": len(rows) <= 2 * _MOST_BARS}, names, rows, encoding, remark)


def _pie(subject: Subject) -> Chart:
    names, points, _ = _points(subject)
    total = total_of([value for _, value in points])
    if total <= 0 or any(value < 0 for _, value in points):
        raise unsuitable("A pie cannot show negative amounts, or a total of zero.", "Ask for a bar chart.")
    points.sort(key=lambda point: -point[1])
    if not is_additive(names[1]):
        rows = [(key, value, f"{key} ({spoken_text(value)})") for key, value in points[: len(PALETTE)]]
        return _slices(names, rows, f"The {len(rows)} largest. They are not parts of a whole")
    if len(points) > len(PALETTE):
        rest = points[len(PALETTE) - 1 :]
        points = [*points[: len(PALETTE) - 1], (counted(len(rest), "other"), total_of([value for _, value in rest]))]
    # The legend gives each share in figures, so that no reader depends on colour or angle.
    rows = [(key, value, f"{key} ({100 * float(value) / float(total):.1f}%)") for key, value in points]
    return _slices(names, rows)


def _slices(names: Sequence[str], rows: Sequence[Sequence[Any]], remark: str = "") -> Chart:
    names = _field_names([*names, "slice"])
    encoding = {
        "theta": {"field": names[1], "type": "quantitative", "title": _title(names[1])},
        "color": _legend(names[2]) | {"title": _title(names[0])},
        "order": {"field": names[1], "type": "quantitative", "sort": "descending", "title": _title(names[1])},
    }
    return _chart({"type": "arc", "stroke": "#fff"}, names, rows, encoding, remark) | {"width": 300}


def _scatter(subject: Subject) -> Chart:
    shape, rows = subject.shape, subject.result.rows
    measures = shape.of("measure")
    across = (shape.of("time") or shape.of("category", "identifier"))[:1]
    columns = measures[:2] if len(measures) > 1 else [*across, *measures]
    if len(columns) < 2:
        raise unsuitable("A scatter chart needs two columns, one of them an amount.")
    labels = [column for column in shape.of("category") if column not in columns][:1]
    names = _field_names([subject.result.columns[column] for column in (*columns, *labels)])
    kept = [row for row in rows if is_number(row[columns[1]]) and row[columns[0]] is not None]
    is_numeric = len(measures) > 1
    points = [
        (row[columns[0]] if is_numeric else _label(row[columns[0]]), row[columns[1]], *(_label(row[c]) for c in labels))
        for row in kept[:_MOST_POINTS]
    ]
    free = {"scale": {"zero": False}}
    encoding: Chart = {"x": _number_axis(names[0]) | free if is_numeric else _text_axis(names[0])}
    encoding["y"] = _number_axis(names[1]) | free
    if labels and len({point[2] for point in points}) <= len(PALETTE):
        encoding["color"] = _legend(names[2])
    elif labels:
        encoding["detail"] = {"field": names[2], "type": "nominal"}
    remark = f"The first {len(points):,} rows only" if subject.result.truncated or len(points) < len(kept) else ""
    return _chart({"type": "point", "filled": True, "size": 55}, names, points, encoding, remark)


def _histogram(subject: Subject) -> Chart:
    columns, rows_given = subject.result.columns, subject.result.rows
    is_counted = len(columns) == 2 and subject.shape.roles[1] == "measure" and len(rows_given) <= _MOST_BARS
    if is_counted and _BIN_WORDS.intersection(name_words(columns[0])):  # The query has made the bins.
        binned = _field_names(columns)
        bars = [(_label(row[0]), row[1]) for row in rows_given if is_number(row[1])]
        return _chart({"type": "bar"}, binned, bars, {"x": _text_axis(binned[0]), "y": _number_axis(binned[1])})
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
    names = _field_names([subject.result.columns[column], "rows", "below"])
    encoding = {
        "x": _number_axis(names[0]) | {"bin": {"binned": True, "step": step}},
        "x2": {"field": names[2]},
        "y": _number_axis(names[1]) | {"axis": {"tickMinStep": 1}},
    }
    remark = f"The last bar holds every value from {edges[-1]:,g} to {high:,g}" if high >= edges[-1] + step else ""
    chart = _chart({"type": "bar"}, names, rows, encoding, remark)
    chart["title"]["text"] = f"Distribution of {_title(names[0]).lower()}"
    return chart


def _round_step(rough: float) -> float:
    magnitude = 10 ** math.floor(math.log10(rough))
    return float(next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= rough))


def _points(subject: Subject, *, over_time: bool = False) -> tuple[list[str], list[tuple[str, Any]], bool]:
    """Two field names, the labelled values, and whether the labels are periods."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    label = shape.of("time")[0] if over_time and shape.of("time") else subject.label
    if len(result.rows) == 1 and shape.of("measure") and (label is None or len(shape.of("measure")) > 1):
        return ["figure", "value"], [(_title(result.columns[c]), result.rows[0][c]) for c in shape.of("measure")], False
    if label is None and len(shape.of("measure")) > 1:
        label = next(column for column in shape.of("measure") if column != measure)
    if label is None and measure is None:
        raise unsuitable("The rows have nothing that can be drawn.", "Ask for a label and an amount.")
    if label is None:
        numbered = [(str(number), row[measure or 0]) for number, row in enumerate(result.rows, 1)]
        return _field_names(["row", result.columns[measure or 0]]), [p for p in numbered if is_number(p[1])], False
    names = _field_names([result.columns[label], "rows" if measure is None else result.columns[measure]])
    is_timed = shape.roles[label] == "time"
    points = (by_period if is_timed else by_label)(result, subject.figures, label, measure)
    return names, [(_label(key), value) for key, value in points], is_timed


def _split_by_series(subject: Subject) -> tuple[list[str], list[tuple[str, Any, str]]] | None:
    """For rows of a label, a second label with few values, and an amount; or of a period and several like amounts."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    labels, rows = [*shape.of("time")[:1], *shape.of("category")], result.rows
    if measure is None or not labels or len(rows) < 2:
        return None
    first, *others = labels
    distinct = len({row[first] for row in rows})
    if shape.roles[first] == "time":
        rows = sorted((row for row in rows if row[first] is not None), key=lambda row: row[first])
    if len(others) == 1 and distinct < len({(row[first], row[others[0]]) for row in rows}) == len(rows):
        if len({row[others[0]] for row in rows}) > len(PALETTE):
            return None
        names = _field_names([result.columns[column] for column in (first, measure, others[0])])
        return names, [(_label(r[first]), r[measure], _label(r[others[0]])) for r in rows if is_number(r[measure])]
    sizes = {c: abs(m.mean) for c in shape.of("measure") if (m := RowFigures(result).moments(c))}
    alike = [column for column, size in sizes.items() if sizes[measure] / 5 <= size <= sizes[measure] * 5]
    if others or distinct < len(rows) or distinct > _MOST_BARS or not 1 < len(alike) <= len(PALETTE):
        return None
    folded = [(_label(r[first]), r[c], _title(result.columns[c])) for r in rows for c in alike if is_number(r[c])]
    return _field_names([result.columns[first], "value", "figure"]), folded


def _chart(
    mark: Chart, names: Sequence[str], rows: Sequence[Sequence[Any]], encoding: Chart, remark: str = ""
) -> Chart:
    values = [
        {name: cell if isinstance(cell, str | int) else float(cell) for name, cell in zip(names, row, strict=True)}
        for row in rows
        if all(isinstance(cell, str) or is_number(cell) for cell in row)
    ]
    title = {"text": f"{_title(names[1])} by {_title(names[0]).lower()}"} | ({"subtitle": remark} if remark else {})
    return {"title": title, "mark": mark, "encoding": encoding, "data": {"values": values}}


def _cut_off(subject: Subject) -> str:
    return f"The first {len(subject.result.rows):,} rows only" if subject.result.truncated else ""


def _field_names(columns: Sequence[str]) -> list[str]:
    """Vega reads dots, brackets and quotes in a field's name as a path into the data."""
    names: list[str] = []
    for column in columns:
        name = column if re.fullmatch(r"[^\W_][\w ]*", column) else spoken_name(column) or "value"
        while name in names or name == "constructor":
            name += "_"
        names.append(name)
    return names


def _title(name: str) -> str:
    return capitalized(spoken_name(name) or name)


def _label(cell: Any) -> str:
    text = "(empty)" if cell in (None, "") else " ".join(exact_text(cell).split()).removesuffix(" 00:00:00")
    return clipped(text, _LONGEST_LABEL)


def _text_axis(name: str) -> Chart:
    axis = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
    return {"field": name, "type": "ordinal", "title": _title(name), "sort": None, "axis": axis}


def _number_axis(name: str) -> Chart:
    return {"field": name, "type": "quantitative", "title": _title(name)}


def _legend(name: str) -> Chart:
    return {"field": name, "type": "nominal", "title": _title(name), "sort": None}


def measures_left_out(subject: Subject, chart: Chart) -> list[str]:
    """Amounts that the question names and the chart does not show, since they are too unlike to share an axis."""
    shown = {_title(str(each)) for row in chart["data"]["values"] for pair in row.items() for each in pair}
    named = (subject.result.columns[column] for column in subject.shape.of("measure"))
    return [name for name in named if terms(name) & terms(subject.question) and _title(name) not in shown]
