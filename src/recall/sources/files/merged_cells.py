"""Gives each row the label of a cell that is merged down over several rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, MutableSequence, Sequence
from itertools import pairwise

from recall.sources.files.cells import DATE, YEAR
from recall.sources.files.names import is_key_name, names_from

Span = tuple[int, int, int]
"""A merged cell's column, and its first and last rows."""

# A number or a duration, with a unit on either side. A leading zero makes a code.
_QUANTITY = re.compile(r"[-+(]?(?:[A-Z]{0,3}[^\w\s]|[A-Z]{3} )? ?(?!0\d+$)(\d[\d.,:\s]*)(?:\D{0,8}| days .*)")


def fill_merged(
    rows: Sequence[MutableSequence[str]], spans: Iterable[Span], text_columns: Collection[str]
) -> list[str]:
    """Changes the rows, and returns notices. An amount stays in its first row, or it would be counted several times."""
    by_column: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for column, first, last in sorted(spans):
        if first < min(last, len(rows)) and column < len(rows[first]):
            by_column[column].append((first, last))
    notices = []
    for column, own in by_column.items():
        cells = [row[column].strip() if column < len(row) else "" for row in rows]
        numbers = {first for first, _ in own if _is_quantity(cells[first])}
        above = (cell for cell in reversed(cells[: min(numbers, default=0)]) if cell and not _is_quantity(cell))
        (name,) = names_from([next(above, "")], "column")
        is_label = name in names_from(list(text_columns), "") or _name_things(name, list(filter(_is_quantity, cells)))
        if numbers and not is_label:
            notices.append(
                f"In {name}, a number that is merged over several rows is in the first of them only, to be counted "
                "once. If it is a label, set text_columns."
            )
        for first, last in (span for span in own if is_label or span[0] not in numbers):
            for row in (row for row in rows[first + 1 : last + 1] if column < len(row) and any(row)):
                row[column] = rows[first][column]
    return notices


def _is_quantity(cell: str) -> bool:
    return _QUANTITY.fullmatch(cell) is not None and not DATE.match(cell)


def _name_things(name: str, cells: Sequence[str]) -> bool:
    """Keys, years and the numbers of months are whole, and mostly count up by one."""
    digits = [found[1].strip() for found in map(_QUANTITY.fullmatch, cells) if found]
    if not digits or not all(map(str.isdecimal, digits)):
        return False
    steps = [later - earlier for earlier, later in pairwise(map(int, digits))]
    counts_up = bool(steps) and sum(step == 1 for step in steps) * 2 > len(steps)
    are_years = all(map(YEAR.fullmatch, digits)) and any(int(each) % 50 for each in digits)
    return is_key_name(name) or counts_up or are_years
