"""What part each of a result's columns can play."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from recall.core.personal import MASK
from recall.core.queries import Result
from recall.core.words import name_words, terms, word_set
from recall.insight.cells import is_label, is_number

Role = Literal["measure", "time", "category", "identifier", "unusable"]

_PERIOD_WORDS = word_set("day decade dow hour month quarter season week weekday year yr")
_ISO_PERIOD = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[ T]\d\d:\d\d.*)?)?|[- ]?[QW]\d\d?)?")
_AMOUNT_WORDS = word_set("amount cost count n num number per price quantity revenue sales sum total units value")
# Adding these up means nothing.
_NOT_ADDITIVE = word_set(
    """age average avg cumulative density lat latitude lng lon longitude max maximum mean median min minimum pct per
    percent percentage price probability rate rating ratio running score share stddev temperature"""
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

    @property
    def label(self) -> int | None:
        """What tells the rows apart."""
        return next(iter(self.of("category") or self.of("time") or self.of("identifier")), None)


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
    if not any(map(is_number, values)) or any(isinstance(value, str | bool) for value in values):
        return "category"
    is_whole = all(is_number(value) and value == int(value) for value in values)
    is_amount = bool(_AMOUNT_WORDS.intersection(parts[:-1]) or _AMOUNT_WORDS.intersection(parts[-1:]) - {"number"})
    if is_whole and not is_amount:
        is_run_of_years = len(set(values)) > 1 and max(values) - min(values) < 2 * len(set(values))
        if _PERIOD_WORDS.intersection(parts[-1:]) or (
            _are_years(values) and (is_run_of_years or _PERIOD_WORDS & {*parts})
        ):
            return "time"
    is_name = is_label(name) or parts[:1] == ["id"] or parts[-1:] in (["rank"], ["position"])
    return (
        "identifier" if is_name or (is_whole and re.fullmatch(r"\w{3,}(?<!pa|vo|al|gr)id", name.lower())) else "measure"
    )


def _are_years(values: list[Any]) -> bool:
    return all(1800 <= int(value) <= 2200 for value in values)
