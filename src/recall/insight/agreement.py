"""Whether two queries gave the same answer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from recall.core.queries import Result, Row
from recall.insight.cells import is_number


def agree(one: Result, other: Result) -> bool:
    """Rows and columns may be in any order, and either may have further columns."""
    if one.truncated or other.truncated or len(one.rows) != len(other.rows):
        return False
    narrow, wide = sorted((_columns(one.rows), _columns(other.rows)), key=len)
    matched = []
    for column in narrow:
        values = Counter(column)
        if (same := next((each for each in wide if Counter(each) == values), None)) is None:
            return False
        matched.append(same)
    return Counter(zip(*narrow, strict=True)) == Counter(zip(*matched, strict=True))


def _columns(rows: Sequence[Row]) -> list[list[str]]:
    return [list(map(_plain, column)) for column in zip(*rows, strict=True)]


def _plain(cell: Any) -> str:
    """2, 2.0 and 2.00 are one number, and a sum of floats varies in its last digits."""
    if not is_number(cell):
        return repr(cell)
    return str(int(cell)) if cell == int(cell) else f"{float(cell):.10g}"
