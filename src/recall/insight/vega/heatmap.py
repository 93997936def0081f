"""A grid of two labels, shaded by an amount."""

from collections.abc import Sequence
from typing import Any

from recall.insight.cells import is_number
from recall.insight.series import in_order
from recall.insight.subject import Subject, unsuitable
from recall.insight.vega.specs import Chart, chart_of, cut_off, field_names, label_of, number_axis, text_axis, title_of

MOST_LINES = 100


def heatmap(subject: Subject) -> Chart:
    """From rows of two labels and an amount, or of one label and an amount for each column of the grid."""
    result, shape, measure, crossed = subject.result, subject.shape, subject.measure, subject.crossed
    if measure is None or not (len(crossed) == 2 or (len(crossed) == 1 and len(shape.of("measure")) > 1)):
        raise unsuitable("A heatmap needs one row for each pair of two labels, with an amount.", "Ask for a bar chart.")
    # Cohorts go down the side. Any other periods read from left to right.
    is_swapped = len(crossed) == 2 and shape.roles[crossed[0]] == "time" and not subject.is_cohort_table
    down, *others = crossed[::-1] if is_swapped else crossed
    cells: Sequence[tuple[str, Any, str]]
    if others:
        names, columns = [result.columns[column] for column in (others[0], measure, down)], _order(subject, others[0])
        cells = [(_label(subject, row, others[0]), row[measure], _label(subject, row, down)) for row in result.rows]
    else:
        names = ["figure", "value", result.columns[down]]
        columns = [title_of(result.columns[column]) for column in shape.of("measure")]
        titled = list(zip(columns, shape.of("measure"), strict=True))
        cells = [(title, row[column], _label(subject, row, down)) for row in result.rows for title, column in titled]
    if max(len(columns), len(lines := _order(subject, down))) > MOST_LINES:
        raise unsuitable(
            f"A heatmap shows at most {MOST_LINES} values of each label.", "Use longer periods, or filter."
        )
    names = field_names(names)
    is_signed = any(is_number(value) and value < 0 for _, value, _ in cells)
    scale = {"scheme": "blueorange", "domainMid": 0, "reverse": True} if is_signed else {"scheme": "blues"}
    encoding = {
        "x": text_axis(names[0]) | {"scale": {"domain": columns}},
        "y": text_axis(names[2]) | {"scale": {"domain": lines}},
        "color": number_axis(names[1], subject.format(measure)) | {"scale": scale},
    }
    chart = chart_of({"type": "rect"}, names, cells, encoding, cut_off(subject))
    chart["title"]["text"] = f"{title_of(names[1])} by {title_of(names[2]).lower()} and {title_of(names[0]).lower()}"
    return chart | {"height": 20 * max(len(lines), 5)}


def _label(subject: Subject, row: Sequence[Any], column: int) -> str:
    return label_of(row[column], subject.format(column))


def _order(subject: Subject, column: int) -> list[str]:
    rows = subject.result.rows
    if subject.shape.roles[column] == "time" or all(is_number(row[column]) for row in rows):
        rows = [*in_order(subject, column), *(row for row in rows if row[column] is None)]
    return list(dict.fromkeys(_label(subject, row, column) for row in rows))
