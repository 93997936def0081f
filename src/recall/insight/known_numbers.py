"""The numbers that a result bears out: its cells, the same in other units, and counts of its rows."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from recall.core.queries import Result, Row
from recall.core.words import name_words
from recall.insight.cells import exact_text, is_number
from recall.insight.stated_numbers import in_digits

_DAY, _HOUR, _MINUTE = 86_400, 3600, 60
_LONGEST_SECONDS = 10**15  # Whole division fails on more digits than Decimal keeps.
_SECONDS_IN = {
    **dict.fromkeys(("ms", "millis", "milliseconds"), Decimal("0.001")),
    **dict.fromkeys(("sec", "secs", "seconds"), Decimal(1)),
    **dict.fromkeys(("mins", "minutes"), Decimal(_MINUTE)),
    **dict.fromkeys(("hrs", "hours"), Decimal(_HOUR)),
    "days": Decimal(_DAY),
}
_MONTH_AND_HOUR = re.compile(r"\d{4}-(\d\d)(?:-\d\d(?:[ T](\d\d):)?)?")


def written_numbers(text: str) -> set[Decimal]:
    """As code and SQL write them."""
    found = re.findall(r"(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?", in_digits(text))
    return {Decimal(digits.replace(",", "")) for digits in found}


def row_numbers(row: Row, columns: list[str]) -> Iterator[Decimal]:
    """Each also in the other units of its kind, where its type or its column's name gives the unit."""
    for column, cell in zip(columns, row, strict=False):
        if is_number(cell):
            yield (value := Decimal(str(cell)))
            for word in name_words(column):
                yield from _durations(value * _SECONDS_IN[word]) if word in _SECONDS_IN else ()
                yield from [value / 100] if word == "cents" else ()
        elif isinstance(cell, timedelta):
            yield from _durations(Decimal(str(cell.total_seconds())))
        else:
            yield from written_numbers(text := exact_text(cell))
            if moment := _MONTH_AND_HOUR.match(text):
                yield from [Decimal(int(moment[2]) % 12 or 12)] if moment[2] else ()


def quarters(result: Result) -> set[Decimal]:
    moments = (_MONTH_AND_HOUR.match(str(cell)) for row in result.rows for cell in row)
    return {Decimal((int(moment[1]) + 2) // 3) for moment in moments if moment}


def row_counts(result: Result) -> set[Decimal]:
    """How many rows there are, how many tie on a value, and how many kinds a column has."""
    if result.truncated:  # Its length counts the preview, not the data.
        return set()
    counts = {len(result.rows)}
    for cells in zip(*result.rows, strict=True):
        tallies = Counter(map(exact_text, cells))
        counts |= {tally for tally in tallies.values() if tally > 1}
        counts |= {len(tallies)} if isinstance(cells[0], str) else set()
    return set(map(Decimal, counts))


def _durations(seconds: Decimal) -> Iterator[Decimal]:
    """Its length in each unit that it fills, and its parts as a clock gives them."""
    seconds = abs(seconds)
    for unit, larger in ((_DAY, None), (_HOUR, _DAY), (_MINUTE, _HOUR), (1, _MINUTE)):
        if seconds >= unit and seconds < _LONGEST_SECONDS:
            yield from (seconds / unit, seconds // unit)
            if larger and (rest := seconds % larger) >= unit:
                yield from (rest / unit, rest // unit)
