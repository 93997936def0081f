"""One way to write each column, for the sentences, the table and the chart alike.

A format is a period's unit such as `month`, or `,.2f` for a number, with `%` after a percent. Empty changes nothing.
"""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import zip_longest
from typing import Any, get_args

from recall.core.periods import Period, Unit, read_day
from recall.insight.cells import exact_text, is_number

_NUMBER = re.compile(r",\.(\d+)f(%?)")
_MOST_STORED_DECIMALS, _MOST_COMPUTED_DECIMALS = 10, 4
_SIGNIFICANT_DIGITS = 3
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def number_format(values: Sequence[Any], *, is_stored: bool = False, is_percent: bool = False) -> str:
    """Stored and rounded numbers keep their digits. Those with a long tail get two decimals, or three digits."""
    numbers = [_exact(value).normalize(_ROUNDING) for value in values if is_number(value)]
    places = max((-min(int(number.as_tuple().exponent), 0) for number in numbers), default=0)
    if places > (_MOST_STORED_DECIMALS if is_stored else _MOST_COMPUTED_DECIMALS):
        typical = sorted(abs(number) for number in numbers if number)
        places = min(_SIGNIFICANT_DIGITS - 1 - typical[len(typical) // 2].adjusted(), _MOST_STORED_DECIMALS)
        places = max(places, 2)
    return f",.{2 if places == 1 and not is_percent else places}f{'%' * is_percent}"


def formatted(cell: Any, form: str) -> str:
    if (number := _NUMBER.fullmatch(form)) and is_number(cell):
        value, places = _exact(cell), int(number[1])
        # A mean of whole numbers is not whole.
        places = places or 2 * (value != value.to_integral_value())
        rounded = value.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
        return (f"{rounded:,f}" if rounded or not value else f"{float(value):.3g}") + number[2]
    if form in get_args(Unit) and (day := read_day(cell)):
        return next(Period(day, unit).label for unit in get_args(Unit) if unit == form)
    return exact_text(cell)


def row_texts(row: Sequence[Any], formats: Sequence[str]) -> list[str]:
    return [formatted(cell, form) for cell, form in zip_longest(row, formats, fillvalue="")]


def signed(number: Any, form: str) -> str:
    """A difference. That of two percents is in points."""
    text = formatted(number, form.removesuffix("%")) + " points" * form.endswith("%")
    return f"+{text}" if number > 0 else text


def _exact(number: Any) -> Decimal:
    """Without the noise in a float's last digits."""
    return Decimal(f"{number:.13g}" if isinstance(number, float) and abs(number) < 1e9 else str(number))
