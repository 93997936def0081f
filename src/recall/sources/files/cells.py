"""What a cell or a row looks like, before its column's type is known."""

import re
from collections.abc import Sequence

from recall.sources.files.amounts import CURRENCY

Cells = Sequence[str]

_DATA = re.compile(
    rf"""[-+(]*(?:{CURRENCY}\ ?|[$€£])?[-+(]*\ ?\d[\d.,:/\ T\xa0\u202f-]*(?:[%)Z]|\+\d\d(?::?\d\d)?|{CURRENCY})?
      | [-\d][\d.,\ \xa0\u202f]*[.,]\d\d\ ?[^\W\d]{{1,4}}\.?  # An amount in another currency.
      | \d+\ ?[年년]\ ?\d+\ ?[月월]\ ?\d+.* | -?\d+\ days?,?\ [\d:.+]+""",
    re.VERBOSE,
)
YEAR = re.compile(r"(?:19|20)\d\d")
DATE = re.compile(r"(?:19|20)\d\d-\d\d|\d\d?/(?:19|20)\d\d|\d{1,4}([-/.])\d\d?\1\d{1,4}")
_REMARK = re.compile(r"[*©#]|(?:source|notes?|generated|exported|printed|quelle)\b[: ]|\(?\d+ rows?\b", re.IGNORECASE)
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)")
_RULE = re.compile(r"[\s|+:]*[-=─━]{3}[-=─━┼\s|+:]*|```\w*")


def filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: Cells) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def is_rule(row: Cells) -> bool:
    """A line of dashes, as SQL clients draw under a header, or the fence around a table that was pasted from a chat."""
    return _RULE.fullmatch("".join(row)) is not None


def is_figure(cell: str) -> bool:
    return _DATA.fullmatch(cell.strip()) is not None


def footer(rows: Sequence[Cells], width: int) -> list[Cells]:
    """Of the last rows, the remarks, which would be counted as data."""
    found: list[Cells] = []
    for place in range(len(rows) - 1, max(len(rows) - 8, 0), -1):
        if not filled(row := rows[place]):
            continue
        text = "".join(row).strip()
        is_apart = any(not filled(other) for other in rows[max(place - 3, 0) : place])
        is_remark = width > 1 and not is_figure(text) and (is_apart or _REMARK.match(text))
        if filled(row) > 1 or not (is_remark or _ROW_COUNT.fullmatch(text)):
            break
        found.append(row)
    return found
