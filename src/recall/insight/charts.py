"""Picks a kind of chart for some rows, and draws it."""

from collections.abc import Callable, Mapping

from recall.core.findings import Finding
from recall.core.parts import ChartKind
from recall.core.words import terms
from recall.insight.subject import Subject, unsuitable
from recall.insight.vega import amounts, spread
from recall.insight.vega.heatmap import MOST_LINES, heatmap
from recall.insight.vega.specs import MOST_BARS, Chart, framed, title_of

_FEWEST_IN_A_BOX = 5
_DRAWERS: Mapping[ChartKind, Callable[[Subject], Chart]] = {
    "bar": amounts.bar,
    "stacked_bar": amounts.stacked_bar,
    "grouped_bar": amounts.grouped_bar,
    "line": amounts.line,
    "pie": amounts.pie,
    "number": amounts.big_number,
    "waterfall": amounts.waterfall,
    "scatter": spread.scatter,
    "histogram": spread.histogram,
    "box": spread.box,
    "heatmap": heatmap,
}


def make_chart(subject: Subject, kind: ChartKind) -> Chart:
    """Raises `unsuitable_rows` if this kind of chart cannot show them truthfully."""
    if not subject.result.rows:
        raise unsuitable("There are no rows to draw.", "Check the query's filters.")
    kind = default_kind(subject) if kind == "auto" else kind
    return framed(_DRAWERS[kind](subject), kind, subject.format(None if kind == "histogram" else subject.measure))


def marked_outliers(subject: Subject, finding: Finding) -> Chart:
    return framed(spread.outliers_chart(subject, finding), "outliers", subject.format(subject.measure))


def default_kind(subject: Subject) -> ChartKind:
    shape, rows, crossed = subject.shape, subject.result.rows, subject.crossed
    measures, categories = shape.of("measure"), shape.of("category")
    if len(rows) == 1 and len(measures) == 1:
        return "number"
    if len(crossed) == 2 and measures and "identifier" not in [shape.roles[column] for column in crossed]:
        split, has_periods = amounts.split_by_series(subject), shape.roles[crossed[0]] == "time"
        if split and not subject.is_cohort_table:
            return "line" if has_periods else "stacked_bar" if amounts.can_stack(subject, split) else "grouped_bar"
        if all(len({row[column] for row in rows}) <= MOST_LINES for column in crossed):
            return "heatmap"
    if len(rows) > 1 and shape.of("time") and (len(categories) <= 1 or not measures):
        return "line"
    groups = min((len({row[column] for row in rows}) for column in categories), default=len(rows))
    is_raw = len(measures) == 1 and not shape.layout.is_grouped
    if is_raw and groups <= min(MOST_BARS, len(rows) / _FEWEST_IN_A_BOX):
        return "box"
    if len(rows) <= MOST_BARS and (subject.label is not None or len(rows) == 1):
        return "bar"
    if len(measures) > 1 and len(rows) > 1:
        return "scatter"
    return "bar" if categories or not measures else "histogram"


def kind_of(chart: Chart) -> str:
    return str(chart["usermeta"]["kind"])


def measures_left_out(subject: Subject, chart: Chart, *, are_all_meant: bool) -> list[str]:
    """Amounts that were asked for and that the chart does not show, since they are too unlike to share an axis."""
    shown = {title_of(str(each)) for row in chart["data"]["values"] for pair in row.items() for each in pair}
    names = [subject.result.columns[column] for column in subject.shape.of("measure") if column != subject.measure]
    asked = [name for name in names if are_all_meant or terms(name) & terms(subject.question)]
    return [name for name in asked if title_of(name) not in shown]
