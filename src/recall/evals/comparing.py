"""Whether an answer has the expected words, or the golden query's rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from itertools import islice
from typing import Any

from recall.core.answers import Answer
from recall.core.queries import Row
from recall.core.words import fold
from recall.insight.cells import exact_text
from recall.insight.stated_numbers import LETTER

Cell = Decimal | str | None
Column = Sequence[Cell]

_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")
# A word, with all that is joined to it: Ann-Marie, O'Neill, 11:30, 1,295.50, C++. Chinese and Japanese set no spaces.
_PIECE = rf"(?:{LETTER}|[\d_])+"
_JOINT = r"[-.@]|['\u2019](?!s\b)|(?<=\d)[:/,](?=\d)|(?<=\d) (?=000\b)"
_TOKEN = re.compile(rf"(?:(?<![\w)])-(?=\d))?{_PIECE}(?:(?:{_JOINT}){_PIECE})*[+#]*|\S")
_DATE = re.compile(r"(\d{4})(-\d\d)(-\d\d)?(?:t\d\d:.*)?")
_YEARS = re.compile(r"(?<=\b\d{4})-(?=\d{4}\b(?!-))")
_LIST = re.compile(r"\[[\d.,-]+\]")
_MOST_PAIRINGS = 1000
_ROUNDING = Context(prec=500, rounding=ROUND_HALF_UP)
_CENTS, _FLOAT_DIGITS, _FLOAT_NOISE = 2, 13, 1e-13


def missing_strings(expected: Sequence[str], answer: Answer) -> list[str]:
    """Each must stand whole in the text or a cell: 19 is not in 2019 or 19:30. 1,295 is 1295, and 33.3 is 33.333."""
    cells = (exact_text(cell) for result in answer.results for row in result.rows for cell in row)
    texts = [_tokens(text) for text in {answer.text, *cells}]
    said = {token for tokens in texts for token in tokens}
    # A date also tells its year, its month and its day.
    dates = [found.groups("") for token in said if (found := _DATE.fullmatch(token))]
    said |= {"".join(parts[:length]) for parts in dates for length in (1, 2, 3)}
    numbers = [_cell(token.replace(",", "")) for token in said if _NUMBER.fullmatch(token)]
    lines = "\n".join([*(f" {' '.join(tokens)} " for tokens in texts), *(f" {token} " for token in said)])

    def is_said(text: str) -> bool:
        if _NUMBER.fullmatch(number := text.strip("$€£% ")):
            wanted, places = _cell(number.replace(",", "")), len(number.partition(".")[2]) or None
            return _rounded(wanted, places) in (_rounded(each, places) for each in numbers)
        return f" {' '.join(_tokens(text))} " in lines

    return [text for text in expected if not is_said(text)]


def _tokens(text: str) -> list[str]:
    # In a list of numbers and in a span of years, the sign between two numbers parts them.
    parted = _YEARS.sub(" - ", _LIST.sub(lambda listed: listed[0].replace(",", ", "), fold(text)))
    return _TOKEN.findall(parted)


def row_difference(
    golden: Sequence[Row], given: Sequence[Row], ranks: Sequence[int] = (), *, is_rounded: bool = False
) -> str:
    """Empty if they agree. Columns may be in any order, and further ones do no harm.

    Where order counts, `ranks` has one for each golden row. Rows of one rank may come in any order.
    """
    if len(golden) != len(given):
        return f"It gave {len(given):,} rows, and the golden query {len(golden):,}."
    wanted, found = ([tuple(map(_cell, column)) for column in zip(*rows, strict=True)] for rows in (golden, given))
    decimals, rounded = cache(_decimals), cache(_rounded_column)

    def alike(one: Column, other: Column) -> tuple[Column, Column]:
        """One query may round where the other does not."""
        places = decimals(one) if is_rounded and decimals(one) == 1 else None
        places = places or (_CENTS if {decimals(one), decimals(other)} & {1, _CENTS} else None)
        return rounded(one, places), rounded(other, places)

    options = [[place for place, other in enumerate(found) if _same_bag(*alike(one, other))] for one in wanted]
    difference = "Its values differ from the golden query's."
    for places in islice(_pairings(options), _MOST_PAIRINGS) if all(options) else ():
        pairs = [alike(one, found[place]) for one, place in zip(wanted, places, strict=True)]
        ours, theirs = (list(zip(*(pair[side] for pair in pairs), strict=True)) for side in (0, 1))
        if _same_bag(ours, theirs):
            if _same_bag(list(zip(ranks, ours, strict=False)), list(zip(ranks, theirs, strict=False))):
                return ""
            difference = "Its rows are in another order than was asked for."
    return difference


def _same_bag(one: Sequence[object], other: Sequence[object]) -> bool:
    return Counter(one) == Counter(other)


def _pairings(options: Sequence[Sequence[int]], taken: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    if len(taken) == len(options):
        yield taken
        return
    for place in (place for place in options[len(taken)] if place not in taken):
        yield from _pairings(options, (*taken, place))


def _cell(value: Any) -> Cell:
    if value is None:
        return None
    if isinstance(value, date):
        text = value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()
    elif isinstance(value, float) and not value.is_integer():
        text = "0" if abs(value) < _FLOAT_NOISE else f"{value:.{_FLOAT_DIGITS if abs(value) < 1e9 else 17}g}"
    else:
        text = str(int(value) if isinstance(value, bool) else value)
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,300})(?:\.\d{1,100})?(?:[eE][-+]?\d\d?)?", text):
        return Decimal(text)
    return re.sub(r"(?<=\d)[ T]00:00:00(?:\+00:00)?$", "", text)


def _decimals(column: Column) -> int:
    exponents = (int(cell.normalize(_ROUNDING).as_tuple().exponent) for cell in column if isinstance(cell, Decimal))
    return -min(exponents, default=0)


def _rounded_column(column: Column, places: int | None) -> Column:
    return [_rounded(cell, places) for cell in column]


def _rounded(cell: Cell, places: int | None) -> Cell:
    """Unless `places` says otherwise: to the cent, or below 1 to three digits."""
    if not isinstance(cell, Decimal):
        return cell
    places = places or (_CENTS if abs(cell) >= 1 or not cell else _CENTS - cell.adjusted())
    return cell.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
