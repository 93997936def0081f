"""Whether an answer has the expected words, or the golden query's rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from typing import Any

from recall.core.answers import Answer
from recall.core.queries import Row
from recall.core.words import fold
from recall.insight.cells import exact_text

_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\w]|\.\d)")
_MOST_PAIRINGS = 1000
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def missing_strings(expected: Sequence[str], answer: Answer) -> list[str]:
    """Each must stand whole in the text or a cell: 19 is not in 2019. 1,295 is 1295, and 2.5 is 2.50."""
    cells = (exact_text(cell) for result in answer.results for row in result.rows for cell in row)
    said = fold("\n".join(" ".join(text.split()) for text in (answer.text, *cells)))
    numbers = {_comparable(number.replace(",", "")) for number in _NUMBER.findall(said)}

    def is_said(text: str) -> bool:
        if _NUMBER.fullmatch(number := text.strip("$€£% ")):
            return _comparable(number.replace(",", "")) in numbers
        return re.search(rf"(?<![a-z0-9]){re.escape(fold(' '.join(text.split())))}(?![a-z0-9])", said) is not None

    return [text for text in expected if not is_said(text)]


def row_difference(golden: Sequence[Row], given: Sequence[Row], order: Sequence[int] = ()) -> str:
    """Empty if they agree. Columns may be in any order, and further ones do no harm.

    The golden columns at the places in `order` must also come in the same sequence, which leaves ties free.
    """
    if len(golden) != len(given):
        return f"It gave {len(given):,} rows, and the golden query {len(golden):,}."
    wanted, found = (
        [tuple(map(_comparable, column)) for column in zip(*rows, strict=True)] for rows in (golden, given)
    )
    bags = [Counter(column) for column in found]
    options = [[place for place, bag in enumerate(bags) if bag == Counter(column)] for column in wanted]
    difference = "Its values differ from the golden query's."
    for places in islice(_pairings(options), _MOST_PAIRINGS) if all(options) else ():
        if Counter(zip(*(found[place] for place in places), strict=True)) == Counter(zip(*wanted, strict=True)):
            if all(found[places[key]] == wanted[key] for key in order if golden):
                return ""
            difference = "Its rows are in another order than was asked for."
    return difference


def _pairings(options: Sequence[Sequence[int]], taken: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    if len(taken) == len(options):
        yield taken
        return
    for place in (place for place in options[len(taken)] if place not in taken):
        yield from _pairings(options, (*taken, place))


def _comparable(cell: Any) -> object:
    """Numbers are equal to the cent, or below 1 to three digits, since one query may round where the other does not."""
    if cell is None:
        return None
    if isinstance(cell, date):
        text = cell.isoformat(" ") if isinstance(cell, datetime) else cell.isoformat()
    else:
        text = str(int(cell) if isinstance(cell, bool) else cell)
    if not re.fullmatch(r"-?(?:0|[1-9]\d{0,300})(?:\.\d+)?(?:[eE][-+]?\d\d?)?", text):
        return re.sub(r"(?<=\d)[ T]00:00:00(?:\+00:00)?$", "", text)
    number = Decimal(text)
    places = 2 if abs(number) >= 1 or not number else 2 - number.adjusted()
    return number.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)
