"""Charts of an amount for each label or period."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from recall.core.words import clipped, counted
from recall.insight.cells import is_number
from recall.insight.figures import Number, RowFigures, total_of
from recall.insight.formats import formatted, signed
from recall.insight.series import by_label, by_period, in_order, series_name
from recall.insight.subject import Subject, unsuitable
from recall.insight.vega.specs import (
    BLUE,
    GREY,
    MOST_BARS,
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

_MOST_UPRIGHT, _LONGEST_UPRIGHT, _LONGEST_BEFORE_FIGURE = 8, 12, 24
_Series = tuple[list[str], list[tuple[str, Any, str]]]


def bar(subject: Subject) -> Chart:
    if split := split_by_series(subject):
        return _bars_by_series(subject, split, is_stacked=can_stack(subject, split))
    names, points, is_timed = _points(subject)
    remark = ""
    if len(points) > MOST_BARS and not is_timed:
        remark = f"The {MOST_BARS} largest of {len(points):,}"
        points = sorted(points, key=lambda point: -point[1])[:MOST_BARS]
    is_upright = is_timed or _fit_upright([key for key, _ in points])
    across, along = ("x", "y") if is_upright else ("y", "x")
    encoding = {across: text_axis(names[0]), along: number_axis(names[1], subject.format(subject.measure))}
    chart = chart_of({"type": "bar", "cornerRadiusEnd": 3}, names, points, encoding, remark)
    return chart if is_upright else chart | {"height": 22 * max(len(points), 4)}


def _fit_upright(labels: Collection[str]) -> bool:
    return len(labels) <= _MOST_UPRIGHT and all(len(label) <= _LONGEST_UPRIGHT for label in labels)


def stacked_bar(subject: Subject) -> Chart:
    split = _required_series(subject)
    if any(subject.shape.adds(column) is False for column in _drawn_measures(subject, split)):
        raise unsuitable("These amounts cannot be added up, so they cannot be stacked.", "Ask for grouped bars.")
    return _bars_by_series(subject, split, is_stacked=True)


def grouped_bar(subject: Subject) -> Chart:
    return _bars_by_series(subject, _required_series(subject), is_stacked=False)


def can_stack(subject: Subject, split: _Series) -> bool:
    """Only parts of one whole are stacked unasked."""
    return split[0][2] != "figure" and subject.shape.adds(subject.measure) is True


def _drawn_measures(subject: Subject, split: _Series) -> list[int | None]:
    folded = {name for _, _, name in split[1]} if split[0][2] == "figure" else set()
    return [subject.measure, *(c for c in subject.shape.of("measure") if title_of(subject.result.columns[c]) in folded)]


def _required_series(subject: Subject) -> _Series:
    if (split := split_by_series(subject, like_sized=False)) is None:
        reason = f"Such bars need two labels, one with at most {len(PALETTE)} values, or a label and several amounts."
        raise unsuitable(reason, "Ask for a bar chart or a heatmap.")
    return split


def _bars_by_series(subject: Subject, split: _Series, *, is_stacked: bool) -> Chart:
    (label, value, series), rows = split
    encoding = {
        "x": text_axis(label),
        "y": number_axis(value, subject.format(subject.measure)),
        "color": legend(series),
    }
    if subject.shape.roles[_labels(subject)[0]] != "time":  # Only periods can be told from their neighbours.
        encoding["x"]["axis"] = {"labelAngle": 0 if _fit_upright({row[0] for row in rows}) else -40}
    offset = {} if is_stacked else {"xOffset": {"field": series, "sort": None}}
    return chart_of({"type": "bar"}, split[0], rows, encoding | offset, cut_off(subject))


def line(subject: Subject) -> Chart:
    rows: Sequence[Sequence[Any]]
    names, rows = split_by_series(subject) or _points(subject, over_time=True)[:2]
    labels = {row[0] for row in rows}
    is_daily = len(labels) > MOST_BARS and all(re.fullmatch(r"\d{4}-\d\d-\d\d", label) for label in labels)
    encoding = {"x": text_axis(names[0]), "y": number_axis(names[1], subject.format(subject.measure))}
    if is_daily:
        days = {"scale": {"type": "utc"}, "axis": {"format": "%Y-%m-%d", "tickCount": 6}}
        encoding["x"] = {"field": names[0], "type": "temporal", "title": title_of(names[0])} | days
    if len(names) > 2:
        encoding["color"] = legend(names[2])
    remark = cut_off(subject) if len(names) > 2 else ""
    return chart_of({"type": "line", "point": len(rows) <= 2 * MOST_BARS}, names, rows, encoding, remark)


def pie(subject: Subject) -> Chart:
    names, points, _ = _points(subject)
    total, form = total_of([value for _, value in points]), subject.format(subject.measure)
    if total <= 0 or any(value < 0 for _, value in points):
        raise unsuitable("A pie cannot show negative amounts, or a total of zero.", "Ask for a bar chart.")
    points.sort(key=lambda point: -point[1])
    if subject.shape.adds(subject.measure) is False:
        rows = [(key, value, _with_figure(key, formatted(value, form))) for key, value in points[: len(PALETTE)]]
        return _slices(names, rows, f"The {len(rows)} largest. They are not parts of a whole")
    if len(points) > len(PALETTE):
        rest = points[len(PALETTE) - 1 :]
        points = [*points[: len(PALETTE) - 1], (counted(len(rest), "other"), total_of([value for _, value in rest]))]
    # The legend gives each share in figures, so that no reader depends on colour or angle.
    return _slices(names, [(k, v, f"{k} ({100 * float(v) / float(total):.1f}%)") for k, v in points])


def _with_figure(label: str, figure: str) -> str:
    return f"{label} ({figure})"


def _slices(names: Sequence[str], rows: Sequence[Sequence[Any]], remark: str = "") -> Chart:
    names = field_names([*names, "slice"])
    encoding = {
        "theta": number_axis(names[1]),
        "color": legend(names[2]) | {"title": title_of(names[0])},
        "order": number_axis(names[1]) | {"sort": "descending"},
    }
    return chart_of({"type": "arc", "stroke": "#fff"}, names, rows, encoding, remark) | {"width": 300}


def big_number(subject: Subject) -> Chart:
    rows, measure = subject.result.rows, subject.measure
    if measure is None or len(rows) > 1:
        raise unsuitable("A big number needs one row with an amount.", "Ask for a total, or for a bar chart.")
    names = field_names(["figure", subject.result.columns[measure]])
    mark = {"type": "text", "fontSize": 56, "fontWeight": 600, "align": "left", "x": 0, "color": BLUE, "tooltip": False}
    row = subject.said(measure, rows[0][measure]), rows[0][measure]
    chart = chart_of(mark, names, [row], {"text": {"field": names[0], "type": "nominal"}})
    about = ", ".join(subject.said(column, rows[0][column]) for column in _labels(subject))
    return chart | {"title": {"text": title_of(names[1])} | ({"subtitle": about} if about else {}), "height": 70}


def waterfall(subject: Subject) -> Chart:
    names, points, _ = _points(subject)
    if subject.shape.adds(subject.measure) is False or len(points) > MOST_BARS:
        reason = f"A waterfall needs up to {MOST_BARS} amounts that can be added up."
        raise unsuitable(reason, "Ask for a bar chart.")
    return steps_chart(names, points, "Total", subject.format(subject.measure))


def steps_chart(names: Sequence[str], steps: Sequence[tuple[str, Number]], total: str, form: str) -> Chart:
    """Each step starts where the one before it ended, and a last bar spans them all."""
    names, rows, level = field_names([*names, "from", "to", "way"]), [], 0.0
    for label, value in steps:
        shown = _with_figure(clipped(label, _LONGEST_BEFORE_FIGURE), signed(value, form))
        rows.append((shown, value, level, level := level + float(value), "Up" if value > 0 else "Down"))
    whole = total_of([value for _, value in steps])
    rows.append((_with_figure(total, signed(whole, form)), whole, 0, level, total))
    encoding = {
        "y": text_axis(names[0]) | {"axis": {"labelLimit": 320}},
        "x": number_axis(names[2]) | {"title": title_of(names[1])},
        "x2": {"field": names[3]},
        "color": coloured(names[4], {"Up": BLUE, "Down": RED, total: GREY}) | {"legend": None},
        "tooltip": [legend(names[0]), number_axis(names[1])],
    }
    return chart_of({"type": "bar"}, names, rows, encoding) | {"height": 28 * len(rows)}


def _points(subject: Subject, *, over_time: bool = False) -> tuple[list[str], list[tuple[str, Any]], bool]:
    """Two field names, the labelled values, and whether the labels are periods."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    label = shape.of("time")[0] if over_time and shape.of("time") else subject.label
    if len(result.rows) == 1 and shape.of("measure") and (label is None or len(shape.of("measure")) > 1):
        figures = [(title_of(result.columns[column]), result.rows[0][column]) for column in shape.of("measure")]
        return ["figure", "value"], figures, False
    if label is None and len(shape.of("measure")) > 1:
        label = next(column for column in shape.of("measure") if column != measure)
    if label is None and measure is None:
        raise unsuitable("The rows have nothing that can be drawn.", "Ask for a label and an amount.")
    if label is None:
        numbered = [(str(number), row[measure or 0]) for number, row in enumerate(result.rows, 1)]
        return field_names(["row", result.columns[measure or 0]]), [p for p in numbered if is_number(p[1])], False
    is_timed = shape.roles[label] == "time"
    points = (by_period if is_timed else by_label)(subject, label, measure)
    name = "rows" if measure is None else result.columns[measure]
    name = (
        name if series_name(subject, measure, points) == subject.name(measure) else f"average {subject.name(measure)}"
    )
    return field_names([result.columns[label], name]), [(label_of(p.label), p.value) for p in points], is_timed


def _labels(subject: Subject) -> list[int]:
    crossed = subject.crossed
    return crossed if len(crossed) == 2 else [*subject.shape.of("time")[:1], *subject.shape.of("category")]


def split_by_series(subject: Subject, *, like_sized: bool = True) -> _Series | None:
    """For rows of a label, a second label with few values, and an amount; or of a label and several like amounts."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    labels, rows = _labels(subject), result.rows
    if measure is None or not labels or len(rows) < 2:
        return None
    if len(subject.crossed) == 2:
        counts = [len({row[label] for row in rows}) for label in labels]
        is_swapped = counts[1] > len(PALETTE) and shape.roles[labels[0]] != "time"
        first, second = labels[::-1] if is_swapped else labels
        if counts[labels.index(second)] > len(PALETTE):
            return None
        rows = in_order(subject, first) if shape.roles[first] == "time" else rows
        names, forms = field_names([result.columns[column] for column in (first, measure, second)]), shape.formats
        known = (row for row in rows if is_number(row[measure]))
        return names, [
            (label_of(r[first], forms[first]), r[measure], label_of(r[second], forms[second])) for r in known
        ]
    first = labels[0]
    rows = in_order(subject, first) if shape.roles[first] == "time" else rows
    sizes = {c: abs(m.mean) for c in shape.of("measure") if (m := RowFigures(result).moments(c))}
    alike = [c for c in sizes if shape.layout.outputs[c].is_percent == shape.layout.outputs[measure].is_percent]
    alike = [c for c in alike if not like_sized or sizes[measure] / 5 <= sizes[c] <= sizes[measure] * 5]
    if not len({row[first] for row in rows}) == len(rows) <= MOST_BARS or not 1 < len(alike) <= len(PALETTE):
        return None
    cells = ((row[first], row[c], result.columns[c]) for row in rows for c in alike if is_number(row[c]))
    folded = [(label_of(label, shape.formats[first]), value, title_of(name)) for label, value, name in cells]
    return field_names([result.columns[first], "value", "figure"]), folded
