"""Simple charts for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from recall.insight.cells import spoken_text
from recall.insight.charts import kind_of
from recall.insight.formats import formatted
from recall.insight.vega.specs import Chart

_BAR_WIDTH, _LABEL_WIDTH, _MOST_BARS = 40, 28, 25
_PLOT_WIDTH, _PLOT_HEIGHT = 60, 10
_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHADES = "░▒▓█"
_MARKS = "●○◆◇■□▲△"


def draw_chart(chart: Chart, width: int) -> Iterator[str]:
    yield ". ".join(chart["title"].values())
    rows = [list(row.values()) for row in chart["data"]["values"]]
    kind, form = kind_of(chart), chart["usermeta"]["format"]
    if kind == "number":
        yield f"  {rows[0][0]}"
    elif kind == "heatmap":
        columns, lines = (chart["encoding"][axis]["scale"]["domain"] for axis in "xy")
        yield from _grid(rows, columns, lines, form)
    elif kind == "box":
        yield from _boxes(rows, form)
    elif kind in ("line", "scatter", "outliers") and len(rows) > 1:
        series = rows if "color" in chart["encoding"] else [row[:2] for row in rows]
        yield from _plot(series, min(_PLOT_WIDTH, max(width - 16, 10)), form)
    else:
        points = [(_bar_label(row, kind), row[1]) for row in rows]
        yield from _bars(points, min(_BAR_WIDTH, max(width - _LABEL_WIDTH - 16, 5)), form)


def _grid(cells: Sequence[Sequence[Any]], columns: Sequence[str], lines: Sequence[str], form: str) -> Iterator[str]:
    values = [value for _, value, _ in cells]
    shades = {(x, y): _SHADES[step] for (x, _, y), step in zip(cells, _scaled(values, len(_SHADES)), strict=True)}
    margin = min(max(map(len, lines)), _LABEL_WIDTH)
    for line in lines:
        yield f"{line[:margin]:>{margin}} │{''.join(shades.get((x, line), ' ') for x in columns)}".rstrip()
    ends = f"{_SHADES[0]} {formatted(min(values), form)} to {_SHADES[-1]} {formatted(max(values), form)}"
    yield f"{'':>{margin}}  {columns[0]} to {columns[-1]}, shaded from {ends}"


def _boxes(points: Sequence[Sequence[Any]], form: str) -> Iterator[str]:
    margin = min(max(len(label) for label, _ in points), _LABEL_WIDTH)
    for label, own in groupby(points, lambda point: point[0]):
        least, first, median, third, most = (formatted(value, form) for _, value in own)
        yield f"{label[:margin]:>{margin}} │{least} ├─[{first} │{median}│ {third}]─┤ {most}"


def _bar_label(row: Sequence[Any], kind: str) -> str:
    if kind == "histogram":
        return f"{spoken_text(row[0])} to {spoken_text(row[2])}"
    if kind == "waterfall":
        return str(row[0].rpartition(" (")[0])
    return str(row[2]) if kind == "pie" else ", ".join(map(str, (row[0], *row[2:])))


def _bars(points: Sequence[tuple[str, float]], width: int, form: str) -> Iterator[str]:
    shown = [(label[:_LABEL_WIDTH], value) for label, value in points[:_MOST_BARS]]
    largest = max((abs(value) for _, value in shown), default=0) or 1
    margin = max((len(label) for label, _ in shown), default=0)
    for label, value in shown:
        whole, part = divmod(round(8 * width * abs(value) / largest), 8)
        bar = "░" * whole if value < 0 else "█" * whole + _EIGHTHS[part].strip()
        yield f"{label:>{margin}} │{bar} {formatted(value, form)}"
    if len(points) > len(shown):
        yield f"… {len(points) - len(shown):,} more"


def _plot(rows: Sequence[Sequence[Any]], width: int, form: str) -> Iterator[str]:
    order = {label: place for place, label in enumerate(dict.fromkeys(row[0] for row in rows))}
    across = [order[row[0]] if isinstance(row[0], str) else row[0] for row in rows]
    heights = [row[1] for row in rows]
    series = list(dict.fromkeys(row[2] for row in rows if len(row) > 2))
    grid = [[" "] * width for _ in range(_PLOT_HEIGHT)]
    for row, column, line in zip(rows, _scaled(across, width), _scaled(heights, _PLOT_HEIGHT), strict=True):
        grid[-1 - line][column] = _MARKS[series.index(row[2]) % len(_MARKS) if series else 0]
    ticks = [formatted(max(heights), form), *[""] * (_PLOT_HEIGHT - 2), formatted(min(heights), form)]
    margin = max(map(len, ticks))
    yield from (f"{tick:>{margin}} │{''.join(cells)}".rstrip() for tick, cells in zip(ticks, grid, strict=True))
    first, last = (spoken_text(rows[across.index(pick(across))][0]) for pick in (min, max))
    yield f"{'':>{margin}} └{'─' * width}"
    yield f"{'':>{margin}}  {first}{last:>{max(width - len(first), len(last) + 1)}}"
    if series:
        yield "  ".join(f"{mark} {name}" for mark, name in zip(_MARKS, series, strict=False))


def _scaled(values: Sequence[float], steps: int) -> list[int]:
    low, span = min(values), max(values) - min(values)
    return [round((steps - 1) * (value - low) / span) if span else 0 for value in values]
