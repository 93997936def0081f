"""The pieces that every chart is made of."""

import re
from collections.abc import Sequence
from typing import Any

from recall.core.words import clipped
from recall.insight.cells import capitalized, is_number, spoken_name
from recall.insight.formats import formatted
from recall.insight.subject import Subject

Chart = dict[str, Any]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
BLUE, RED, GREY = PALETTE[0], PALETTE[5], PALETTE[7]
MOST_BARS, MOST_POINTS = 40, 5000
_LONGEST_LABEL = 60
_CONFIG = {
    "mark": {"color": BLUE, "tooltip": True},
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "offset": 14},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titlePadding": 8, "labelLimit": 220, "gridOpacity": 0.5},
    "legend": {"labelFontSize": 12, "titleFontSize": 12, "labelLimit": 260},
    "range": {"category": list(PALETTE)},
}


def framed(chart: Chart, kind: str, number_format: str) -> Chart:
    frame = {"$schema": "https://vega.github.io/schema/vega-lite/v6.json", "width": 560, "height": 300}
    tooltips = {"tooltipFormat": {"numberFormat": number_format.removesuffix("%")}}
    return frame | chart | {"config": _CONFIG | tooltips, "usermeta": {"kind": kind, "format": number_format}}


def chart_of(
    mark: Chart, names: Sequence[str], rows: Sequence[Sequence[Any]], encoding: Chart, remark: str = ""
) -> Chart:
    """Its first field is the label, and its second the amount."""
    values = [
        {name: cell if isinstance(cell, str | int) else float(cell) for name, cell in zip(names, row, strict=True)}
        for row in rows
        if all(isinstance(cell, str) or is_number(cell) for cell in row)
    ]
    title = {"text": f"{title_of(names[1])} by {title_of(names[0]).lower()}"} | ({"subtitle": remark} if remark else {})
    return {"title": title, "mark": mark, "encoding": encoding, "data": {"values": values}}


def cut_off(subject: Subject) -> str:
    return f"The first {len(subject.result.rows):,} rows only" if subject.result.truncated else ""


def field_names(columns: Sequence[str]) -> list[str]:
    """Vega reads dots, brackets and quotes in a field's name as a path into the data."""
    names: list[str] = []
    for column in columns:
        name = column if re.fullmatch(r"[^\W_][\w ]*", column) else spoken_name(column) or "value"
        while name in names or name == "constructor":
            name += "_"
        names.append(name)
    return names


def title_of(name: str) -> str:
    return capitalized(spoken_name(name) or name)


def label_of(cell: Any, form: str = "") -> str:
    text = "(empty)" if cell in (None, "") else " ".join(formatted(cell, form).split()).removesuffix(" 00:00:00")
    return clipped(text, _LONGEST_LABEL)


def text_axis(name: str) -> Chart:
    axis = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
    return {"field": name, "type": "ordinal", "title": title_of(name), "sort": None, "axis": axis}


def number_axis(name: str, form: str = "") -> Chart:
    return {"field": name, "type": "quantitative", "title": title_of(name) + " (%)" * form.endswith("%")}


def legend(name: str) -> Chart:
    return {"field": name, "type": "nominal", "title": title_of(name), "sort": None}


def coloured(name: str, colours: dict[str, str]) -> Chart:
    return legend(name) | {"title": None, "scale": {"domain": list(colours), "range": list(colours.values())}}
