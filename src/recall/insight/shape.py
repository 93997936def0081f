"""What part each of a result's columns can play."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from recall.core.pii import MASK
from recall.core.queries import Result
from recall.core.words import name_words, terms, word_set, words
from recall.insight.cells import is_label, is_number

Role = Literal["measure", "time", "category", "identifier", "unusable"]

_PERIOD_WORDS = word_set("day decade dow hour month quarter season week weekday year yr")
_ISO_PERIOD = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[ T]\d\d:\d\d.*)?)?|[- ]?[QW]\d\d?)?")
_MONTH_NAMES = words("january february march april may june july august september october november december")
_MONTHS = {spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])}
_AMOUNT_WORDS = word_set(
    """amount budget cost count fee income n num number pay per points price quantity revenue salary sales score sum
    total units value wage"""
)
# Adding these up means nothing.
_NOT_ADDITIVE = word_set(
    """age aov average avg balance cumulative density lat latitude lng lon longitude max maximum mean median min
    minimum pct per percent percentage price probability rate rating ratio running score share stddev temperature"""
)


@dataclass(frozen=True)
class Shape:
    columns: list[str]
    roles: list[Role]

    def of(self, *roles: Role) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in roles]

    def measure(self, question: str) -> int | None:
        """The one that the question names, or else the last amount, since a query's point usually comes last."""
        wanted = terms(question)

        def merit(index: int) -> tuple[int, bool, int]:
            return len(wanted & terms(self.columns[index])), is_additive(self.columns[index]), index

        return max(self.of("measure"), key=merit, default=None)

    def label(self, question: str) -> int | None:
        """What tells the rows apart: the one that the question names, or else the first."""
        labels = self.of("category") or self.of("time") or self.of("identifier")
        return max(labels, key=lambda index: len(terms(question) & terms(self.columns[index])), default=None)


def with_one_period(result: Result) -> Result:
    """A year and its month or quarter, in columns of their own, become one column such as 2026-03."""
    times = shape_of(result).of("time")
    parts = [place for place in times if all(re.fullmatch(r"\d{1,4}", str(row[place])) for row in result.rows)]
    if result.truncated or len(parts) != 2 or len(times) != 2:
        return result
    year, within = sorted(parts, key=lambda place: -int(result.rows[0][place]))
    unit = name_words(result.columns[within])
    mark, digits = ("Q", 1) if "quarter" in unit else ("W", 2) if "week" in unit else ("", 2)
    rest = [place for place in range(len(result.columns)) if place not in parts]
    rows = [(f"{row[year]}-{mark}{int(row[within]):0{digits}}", *(row[p] for p in rest)) for row in result.rows]
    return replace(result, columns=["period", *(result.columns[place] for place in rest)], rows=rows)


def month_number(value: object) -> int:
    """0 unless it is a month's English name."""
    return _MONTHS.get(str(value).strip().lower(), 0)


def shape_of(result: Result) -> Shape:
    cells = ([row[index] for row in result.rows if row[index] is not None] for index in range(len(result.columns)))
    return Shape(result.columns, [_role(name, values) for name, values in zip(result.columns, cells, strict=True)])


def is_additive(column: str) -> bool:
    parts = name_words(column)
    return bool({"sum", "total"} & set(parts[:1])) or not (_NOT_ADDITIVE.intersection(parts) or "%" in column)


def _role(name: str, values: list[Any]) -> Role:
    if not values or MASK in values or any(isinstance(value, list | tuple | dict | bytes) for value in values):
        return "unusable"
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
