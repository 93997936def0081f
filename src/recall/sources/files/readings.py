"""The ways to read a column of text as numbers, times, durations or truths. Each is SQL that gives NULL on a misfit."""

from dataclasses import dataclass
from typing import Literal

from recall.sources.files import dates, durations
from recall.sources.files.amounts import number
from recall.sources.files.cell_sql import Expression, either, is_placeholder
from recall.sources.files.vocabulary import Vocabulary


@dataclass(frozen=True)
class Reading:
    name: str
    kind: Literal["number", "date", "duration", "time of day", "truth value"]
    parsed: Expression
    """A number's plain digits as text, or else a value of its kind."""
    setting: tuple[str, str] | None = None
    """The setting and the value that choose it over its rival."""

    def of(self, cell: str, is_number: str) -> str:
        """As `parsed`, but a cell is taken as it is where `is_number`, if given, is true."""
        if self.kind != "number" or not is_number:
            return self.parsed(cell)
        return f"CASE WHEN {is_number} AND NOT {is_placeholder(cell)} THEN lower({cell}) ELSE {self.parsed(cell)} END"


def readings(words: Vocabulary) -> tuple[Reading, ...]:
    """Of two that fit a column, the earlier is preferred."""
    clear = dates.unambiguous(words.months)
    return (
        Reading("point", "number", number(".", ",", words.currency), ("decimal_mark", ".")),
        Reading("comma", "number", number(",", ".", words.currency), ("decimal_mark", ",")),
        Reading("clear", "date", clear),
        Reading("zoned", "date", dates.zoned),
        Reading("dmy", "date", either(dates.in_order("%d", "%m"), clear), ("date_order", "dmy")),
        Reading("mdy", "date", either(dates.in_order("%m", "%d"), clear), ("date_order", "mdy")),
        Reading("month", "date", dates.month(words.months)),
        Reading("quarter", "date", dates.quarter),
        Reading("minutes", "duration", durations.duration(starts_with_hours=False)),
        Reading("hours", "duration", durations.duration(starts_with_hours=True)),
        Reading("clock", "time of day", durations.time_of_day),
        Reading("truth", "truth value", _truth),
    )


def _truth(cell: str) -> str:
    return f"CASE lower({cell}) WHEN 'true' THEN true WHEN 'false' THEN false END"
