"""Simple charts for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from recall.insight.cells import spoken_text
from recall.insight.charts import Chart, kind_of

_BAR_WIDTH, _LABEL_WIDTH, _MOST_BARS = 40, 28, 25
_PLOT_WIDTH, _PLOT_HEIGHT = 60, 10
_EIGHTHS = " ▏▎▍▌▋▊▉"
_MARKS = "●○◆◇■□▲△"


def draw_chart(chart: Chart, width: int) -> Iterator[str]:
    yield ". ".join(chart["title"].values())
    rows = [list(row.values()) for row in chart["data"]["values"]]
    kind = kind_of(chart)
    if kind in ("line", "scatter") and len(rows) > 1:
        has_series = "color" in chart["encoding"]
        yield from _plot([row if has_series else row[:2] for row in rows], min(_PLOT_WIDTH, max(width - 16, 10)))
        return
    points = [(_bar_label(row, kind), row[1]) for row in rows]
    yield from _bars(points, min(_BAR_WIDTH, max(width - _LABEL_WIDTH - 16, 5)))


def _bar_label(row: Sequence[Any], kind: str) -> str:
    if kind == "histogram":
        return f"{spoken_text(row[0])} to {spoken_text(row[2])}"
    return str(row[2]) if kind == "pie" else ", ".join(map(str, (row[0], *row[2:])))


def _bars(points: Sequence[tuple[str, float]], width: int) -> Iterator[str]:
    shown = [(label[:_LABEL_WIDTH], value) for label, value in points[:_MOST_BARS]]
    largest = max((abs(value) for _, value in shown), default=0) or 1
    margin = max((len(label) for label, _ in shown), default=0)
    for label, value in shown:
        whole, part = divmod(round(8 * width * abs(value) / largest), 8)
        bar = "░" * whole if value < 0 else "█" * whole + _EIGHTHS[part].strip()
        yield f"{label:>{margin}} │{bar} {spoken_text(value)}"
    if len(points) > len(shown):
        yield f"… {len(points) - len(shown):,} more"


def _plot(rows: Sequence[Sequence[Any]], width: int) -> Iterator[str]:
    order = {label: place for place, label in enumerate(dict.fromkeys(row[0] for row in rows))}
    across = [order[row[0]] if isinstance(row[0], str) else row[0] for row in rows]
    heights = [row[1] for row in rows]
    series = list(dict.fromkeys(row[2] for row in rows if len(row) > 2))
    grid = [[" "] * width for _ in range(_PLOT_HEIGHT)]
    for row, column, line in zip(rows, _scaled(across, width), _scaled(heights, _PLOT_HEIGHT), strict=True):
        grid[-1 - line][column] = _MARKS[series.index(row[2]) % len(_MARKS) if series else 0]
    ticks = [spoken_text(max(heights)), *[""] * (_PLOT_HEIGHT - 2), spoken_text(min(heights))]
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
