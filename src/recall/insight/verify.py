"""Checks a model's prose against the rows."""

import re
from collections.abc import Iterator
from decimal import Decimal

from recall.core.queries import Result
from recall.insight.cells import exact_text, is_number

_NUMBER = re.compile(
    r"(?<![\w.])(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"\s?(?P<unit>%|percent|(?:thousand|million|billion|bn|k|m|b)\b)?",
    re.IGNORECASE,
)
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}


def untraced_numbers(prose: str, question: str, result: Result) -> list[str]:
    """Numbers in the prose that are not in the rows, the query or the question, allowing for rounding and units."""
    known = set(_known_numbers(question, result))
    return [match[0].strip() for match in _NUMBER.finditer(prose) if not _traces(match, known)]


def _known_numbers(question: str, result: Result) -> Iterator[Decimal]:
    # The length of a cut-off result counts the preview, not the data.
    if not result.truncated:
        yield Decimal(len(result.rows))
    texts = [question, result.sql]
    for row in result.rows:
        yield from (abs(Decimal(str(cell))) for cell in row if is_number(cell))
        texts += [exact_text(cell) for cell in row if not is_number(cell)]
    for text in texts:
        yield from (Decimal(digits.replace(",", "")) for digits in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text))


def _traces(match: re.Match[str], known: set[Decimal]) -> bool:
    stated = Decimal(match["digits"].replace(",", ""))
    unit = (match["unit"] or "").lower()
    half_step = Decimal(5).scaleb(-len(match["digits"].partition(".")[2]) - 1)
    scales = (0, -2) if unit in ("%", "percent") else (_SCALES[unit], 0) if unit == "m" else (_SCALES.get(unit, 0),)
    return any(abs(value.scaleb(-scale) - stated) <= half_step for scale in scales for value in known)
