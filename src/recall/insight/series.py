"""A measure by label, or by period."""

import re
from typing import Any

from recall.core.queries import Result
from recall.insight.cells import exact_text
from recall.insight.figures import Figures, Group, Number
from recall.insight.shape import is_additive, month_number

_FEWEST_MONTHS = 4

Series = list[tuple[Any, Number]]


def by_label(result: Result, figures: Figures, label: int, measure: int | None) -> Series:
    return _series(result, figures.groups(label, measure), measure)


def by_period(result: Result, figures: Figures, time: int, measure: int | None) -> Series:
    """In order of time. Single events are gathered by month, or by day if they span only a few."""
    first = next(row[time] for row in result.rows if row[time] is not None)
    if not re.match(r"\d{4}-\d\d-\d\d", exact_text(first)):
        groups = _dated(figures.groups(time, measure))
    else:
        days, months = (_dated(figures.groups(time, measure, length)) for length in (10, 7))
        are_events = len(months) >= _FEWEST_MONTHS and (measure is None or any(day.count > 1 for day in days))
        groups = months if are_events or (len(days) > 1 and all(day.key.endswith("-01") for day in days)) else days
        groups = groups if len(groups) > 1 else _dated(figures.groups(time, measure, 16))
    return _series(result, groups, measure)


def _dated(groups: list[Group]) -> list[Group]:
    dated = (group for group in groups if group.key is not None)
    return sorted(dated, key=lambda group: month_number(group.key) or group.key)


def _series(result: Result, groups: list[Group], measure: int | None) -> Series:
    is_summed = measure is None or is_additive(result.columns[measure])
    return [(g.key, g.total if is_summed or g.count == 1 else g.total / g.count) for g in groups]
