"""Checks a model's prose against the rows."""

import calendar
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recall.core.findings import Finding
from recall.core.jsonable import jsonable
from recall.core.queries import Result
from recall.core.words import terms
from recall.insight.cells import exact_text, is_number

_NUMBER = re.compile(
    r"(?<![\w.])(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"\s?(?P<unit>%|percent|(?:thousand|million|billion|bn|k|m|b)\b)?",
    re.IGNORECASE,
)
# "One" is left out, being as often a pronoun.
_NUMBER_WORDS = re.findall(
    r"\w+",
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen "
    "nineteen twenty",
)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b(?!-)", re.IGNORECASE)
# A capital that opens a sentence shows nothing.
_NAME = re.compile(r"(?<=[\w,;:] )[A-Z][a-z]\w+|(?<=[(\"“*])[A-Z][a-z]\w+")
_CALENDAR = terms(" ".join([*calendar.month_name, *calendar.month_abbr, *calendar.day_name]))
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}


def untraced(
    prose: str, question: str, results: Sequence[Result], findings: Sequence[Finding] = (), stored: Sequence[str] = ()
) -> list[str]:
    """Numbers and names in the prose that are not in the rows, the findings, the queries or the question.

    Rounding and units are allowed for. `stored` are values in the prose that the database is known to hold, which
    tells a name from an ordinary word.
    """
    known = set(_known_numbers(question, results, findings))
    numbers = [match[0].strip() for match in _NUMBER.finditer(_in_digits(prose)) if not _traces(match, known)]
    texts = [question, *(finding.text for finding in findings)]
    for result in results:
        texts += [result.sql, result.title, *result.columns]
        texts += [exact_text(cell) for row in result.rows for cell in row if not is_number(cell)]
    said = terms(" ".join(texts)) | _CALENDAR
    return numbers + [name for name in dict.fromkeys((*_NAME.findall(prose), *stored)) if not terms(name) <= said]


def _in_digits(text: str) -> str:
    return _NUMBER_WORD.sub(lambda match: str(_NUMBER_WORDS.index(match[0].lower()) + 2), text)


def _known_numbers(question: str, results: Sequence[Result], findings: Sequence[Finding]) -> Iterator[Decimal]:
    texts = [_in_digits(question), *(f"{finding.text} {jsonable(finding.values)}" for finding in findings)]
    for result in results:
        # The length of a cut-off result counts the preview, not the data.
        if not result.truncated:
            yield Decimal(len(result.rows))
        texts.append(result.sql)
        for row in result.rows:
            yield from (abs(Decimal(str(cell))) for cell in row if is_number(cell))
            texts += [_in_digits(exact_text(cell)) for cell in row if not is_number(cell)]
    for text in texts:
        yield from (Decimal(digits.replace(",", "")) for digits in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text))


def _traces(match: re.Match[str], known: set[Decimal]) -> bool:
    stated = Decimal(match["digits"].replace(",", ""))
    unit = (match["unit"] or "").lower()
    half_step = Decimal(5).scaleb(-len(match["digits"].partition(".")[2]) - 1)
    scales = (0, -2) if unit in ("%", "percent") else (_SCALES[unit], 0) if unit == "m" else (_SCALES.get(unit, 0),)
    return any(abs(value.scaleb(-scale) - stated) <= half_step for scale in scales for value in known)
