"""What part each of a result's columns can play, from what its SQL says and from its cells."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from recall.core.layout import Layout, Output
from recall.core.periods import Unit
from recall.core.pii.text import MASK
from recall.core.queries import Result
from recall.core.words import name_words, terms, word_set
from recall.insight.cells import is_label, is_number
from recall.insight.formats import number_format
from recall.insight.times import month_number, unit_of

Role = Literal["measure", "time", "category", "identifier", "unusable"]

# The SQL says nothing of a number that it shows as stored. Only then is its name read, and only to say less of it.
_PERIOD_WORDS = word_set("day decade dow hour month quarter season week weekday year yr")
_ISO_PERIOD = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[ T]\d\d:\d\d.*)?)?|[- ]?[QW]\d\d?)?|Q[1-4][- ]\d{4}")
_AMOUNT_WORDS = word_set(
    """amount budget cost count fee income n num number pay per points price quantity revenue salary sales score sum
    total units value wage"""
)
_NOT_ADDITIVE = word_set(
    """age aov average avg balance cumulative density lat latitude lng lon longitude max maximum mean median min
    minimum pct per percent percentage price probability rate rating ratio running score share stddev temperature"""
)


@dataclass(frozen=True)
class Shape:
    columns: list[str]
    roles: list[Role]
    layout: Layout
    """With an output for each column."""
    units: list[Unit | None]
    """The period that each cell of a time column stands for."""
    formats: list[str]

    def of(self, *roles: Role) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in roles]

    def adds(self, measure: int | None) -> bool | None:
        """None if nothing tells. Without a measure, rows are counted."""
        return True if measure is None else self.layout.outputs[measure].adds

    def measure(self, question: str) -> int | None:
        """The one that the question names, or else the last amount, since a query's point usually comes last."""
        wanted = terms(question)

        if question in self.columns and self.roles[self.columns.index(question)] == "measure":
            return self.columns.index(question)

        def merit(index: int) -> tuple[int, bool, bool, int]:
            is_group = self.layout.outputs[index].is_group
            return len(wanted & terms(self.columns[index])), not is_group, self.adds(index) is not False, index

        return max(self.of("measure"), key=merit, default=None)

    def label(self, question: str) -> int | None:
        """What tells the rows apart: the one that the question names, or else the first."""
        labels = self.of("category") or self.of("time") or self.of("identifier")
        return max(labels, key=lambda index: len(terms(question) & terms(self.columns[index])), default=None)


def shape_of(result: Result, layout: Layout | None = None) -> Shape:
    cells = [[row[index] for row in result.rows if row[index] is not None] for index in range(len(result.columns))]
    if layout is None or len(layout.outputs) != len(cells):
        layout = Layout((Output(),) * len(cells))
    # A join that repeats rows puts one amount into several groups.
    is_repeated = any(warning.code == "fan_out" for warning in result.warnings)
    pairs = zip(result.columns, layout.outputs, strict=True)
    outputs = [replace(o, adds=False) if is_repeated or _seems_a_level(name, o) else o for name, o in pairs]
    roles = [_role(*column) for column in zip(result.columns, cells, outputs, strict=True)]
    labels = [index for index, role in enumerate(roles) if role != "measure"]
    if len({repr([row[index] for index in labels]) for row in result.rows}) < len(result.rows) or not labels:
        # The numbers that it groups by are needed to tell its rows apart, so they are labels.
        for column in (index for index, role in enumerate(roles) if role == "measure"):
            if outputs[column].is_group or (outputs[column].kind == "value" and _counts_up(result, labels, column)):
                roles[column] = "category"
    units = [unit_of(own, o) if role == "time" else None for own, o, role in zip(cells, outputs, roles, strict=True)]
    formats = [_format(*column) for column in zip(cells, outputs, roles, units, strict=True)]
    return Shape(result.columns, roles, replace(layout, outputs=tuple(outputs)), units, formats)


def with_one_period(result: Result, layout: Layout | None) -> tuple[Result, Layout]:
    """A year and its month, quarter or week, in columns of their own, become one column such as 2026-03."""
    shape = shape_of(result, layout)
    times, outputs = shape.of("time"), shape.layout.outputs
    parts = [place for place in times if all(re.fullmatch(r"\d{1,4}", str(row[place])) for row in result.rows)]
    if result.truncated or len(parts) != 2 or len(times) != 2:
        return result, shape.layout
    year, within = sorted(parts, key=lambda place: -int(result.rows[0][place]))
    named = [outputs[within].grain] if outputs[within].grain else name_words(result.columns[within])
    marks = {"quarter": "Q{}", "week": "W{:02}", "month": "{:02}"}
    if shape.units[year] != "year" or not (mark := next((marks[unit] for unit in marks if unit in named), None)):
        return result, shape.layout
    rest = [place for place in range(len(result.columns)) if place not in parts]
    rows = [(f"{row[year]}-{mark.format(int(row[within]))}", *(row[p] for p in rest)) for row in result.rows]
    merged = replace(result, columns=["period", *(result.columns[place] for place in rest)], rows=rows)
    period = Output("time", is_group=outputs[year].is_group)
    return merged, replace(shape.layout, outputs=(period, *(outputs[place] for place in rest)))


def _counts_up(result: Result, labels: Sequence[int], column: int) -> bool:
    """Whether it runs 0, 1, 2 for each label, as the months since a cohort began do."""
    runs = defaultdict(list)
    for row in result.rows:
        runs[repr([row[index] for index in labels])].append(row[column])
    return len(runs) > 1 and all(set(run) == set(range(len(run))) for run in runs.values())


def _seems_a_level(name: str, output: Output) -> bool:
    if output.adds is not None:
        return False
    parts = name_words(output.stored_as or name)
    return not {"sum", "total"} & set(parts[:1]) and bool(_NOT_ADDITIVE.intersection(parts) or "%" in name)


def _format(values: Sequence[Any], output: Output, role: Role, unit: Unit | None) -> str:
    if role == "measure":
        return number_format(values, is_stored=bool(output.stored_as), is_percent=output.is_percent)
    return unit or ""


def _role(name: str, values: list[Any], output: Output) -> Role:
    if not values or MASK in values or any(isinstance(value, list | tuple | dict | bytes) for value in values):
        return "unusable"
    is_numeric = any(map(is_number, values)) and not any(isinstance(value, str | bool) for value in values)
    if output.kind == "aggregate":  # The first or the last time of a group does not say which period it is.
        return "measure" if is_numeric else "unusable"
    if output.kind == "time" and (output.grain or unit_of(values, output)):
        return "time"
    role = _role_by_cells(output.stored_as or name, values)
    return "identifier" if output.kind == "key" and role == "measure" else role


def _role_by_cells(name: str, values: list[Any]) -> Role:
    parts = name_words(name)
    if all(isinstance(value, date) for value in values):
        return "time"
    if all(isinstance(value, str) and _ISO_PERIOD.fullmatch(value) for value in values):
        return "time" if any(len(value) > 4 for value in values) or _are_years(values) else "category"
    names_a_period = _PERIOD_WORDS.intersection(parts[-1:])
    if names_a_period and all(month_number(value) or re.fullmatch(r"\d\d?", str(value)) for value in values):
        return "time" if isinstance(values[0], str) or not _AMOUNT_WORDS.intersection(parts) else "measure"
    if not any(map(is_number, values)) or any(isinstance(value, str | bool) for value in values):
        return "category"
    is_whole = all(is_number(value) and value == int(value) for value in values)
    is_amount = bool(_AMOUNT_WORDS.intersection(parts[:-1]) or _AMOUNT_WORDS.intersection(parts[-1:]) - {"number"})
    if is_whole and not is_amount:
        is_run_of_years = len(set(values)) > 1 and max(values) - min(values) < 2 * len(set(values))
        if names_a_period or (_are_years(values) and (is_run_of_years or _PERIOD_WORDS & {*parts})):
            return "time"
    is_name = is_label(name) or parts[:1] == ["id"] or parts[-1:] in (["rank"], ["position"])
    ends_in_id = is_whole and re.fullmatch(r"\w{3,}(?<!pa|vo|al|gr)id", name.lower())
    return "identifier" if is_name or ends_in_id else "measure"


def _are_years(values: list[Any]) -> bool:
    return all(1800 <= int(value) <= 2200 for value in values)
