"""The ways to read a column of text as numbers, times, durations or truths. Each is SQL that gives NULL on a misfit."""

from dataclasses import dataclass
from typing import Literal

from recall.sources.files import dates, durations
from recall.sources.files.amounts import number
from recall.sources.files.cell_sql import LETTERS, Expression, either, is_placeholder
from recall.sources.files.vocabulary import Vocabulary


@dataclass(frozen=True)
class Reading:
    name: str
    kind: Literal["number", "date", "duration", "time of day", "truth value"]
    sign: str
    """A short pattern. A reading takes DuckDB long to plan, so it is tried only if some value has its sign."""
    parsed: Expression
    """A number's plain digits as text, or else a value of its kind."""
    setting: tuple[str, str] | None = None
    """The setting and the value that choose it over its rival."""

    def of(self, cell: str, is_number: str) -> str:
        """As `parsed`, but a cell is taken as it is where `is_number`, if given, is true."""
        if self.kind != "number" or not is_number:
            return self.parsed(cell)
        return f"CASE WHEN {is_number} AND NOT {is_placeholder(cell)} THEN lower({cell}) ELSE {self.parsed(cell)} END"


_DAY_SIGN = rf"[年년／]|\d\D+\d+\D+\d|[{LETTERS}]{{3}}\D+\d+\D+\d|\d\D+[{LETTERS}]{{2}}\D+\d"
_DURATION_SIGN = r"(?i)\d:\d\d|\d ?[dhms天小時时分秒]"


def readings(words: Vocabulary) -> tuple[Reading, ...]:
    """Of two that fit a column, the earlier is preferred."""
    clear = dates.unambiguous(words.months)
    return (
        Reading("point", "number", "", number(".", ",", words.currency), ("decimal_mark", ".")),
        Reading("comma", "number", "", number(",", ".", words.currency), ("decimal_mark", ",")),
        Reading("clear", "date", _DAY_SIGN, clear),
        Reading("zoned", "date", r":\d\d.*[-+ZC]", dates.zoned),
        Reading("dmy", "date", r"^\d\d?[-/]\d", either(dates.in_order("%d", "%m"), clear), ("date_order", "dmy")),
        Reading("mdy", "date", r"^\d\d?[-/]\d", either(dates.in_order("%m", "%d"), clear), ("date_order", "mdy")),
        Reading("month", "date", r"^\D+\d+\D*$|^\d\d?\D\d{4}$|^\d{4}\D+\d?\d?$|[月월]", dates.month(words.months)),
        Reading("quarter", "date", r"^Q\d", dates.quarter),
        Reading("minutes", "duration", _DURATION_SIGN, durations.duration(starts_with_hours=False)),
        Reading("hours", "duration", _DURATION_SIGN, durations.duration(starts_with_hours=True)),
        Reading("clock", "time of day", r"(?i)\d ?[ap]m$", durations.time_of_day),
        Reading("truth", "truth value", "", _truth),
    )


def _truth(cell: str) -> str:
    return f"CASE lower({cell}) WHEN 'true' THEN true WHEN 'false' THEN false END"
