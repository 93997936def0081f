"""Gives each row the label of a cell that is merged down over several rows."""

import re
from collections.abc import Iterable, MutableSequence, Sequence

from recall.core.words import counted
from recall.sources.files.layout import is_amount

Span = tuple[int, int, int]
"""A merged cell's column, and its first and last rows."""


def fill_merged(rows: Sequence[MutableSequence[str]], spans: Iterable[Span]) -> list[str]:
    """Changes the rows, and returns notices. An amount stays in its first row, or it would be counted several times."""
    spans = [span for span in spans if span[1] < min(span[2], len(rows)) and span[0] < len(rows[span[1]])]
    once = 0
    for column, first, last in spans:
        value = rows[first][column]
        is_key = not any(row[:column] != [""] * column for row in rows[first : last + 1]) and value.isdigit()
        if is_amount(value) and not (is_key or re.fullmatch(r"(?:19|20)\d\d", value)):
            once += 1
            continue
        for row in rows[first + 1 : last + 1]:
            if column < len(row) and any(row):
                row[column] = value
    said = f"A number that is merged over several rows is in the first of them only: {counted(once, 'cell')}."
    return [said] if once else []
