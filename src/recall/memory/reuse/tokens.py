"""A question as words, numbers and periods of time, each with its place in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from recall.core.periods import DAY, Period
from recall.core.words import fold

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_YEAR = r"(?:1[89]|2[01])\d\d"
_TOKEN = re.compile(
    rf"""(?P<iso>\b{_YEAR}-\d\d(?:-\d\d)?\b)
      | (?P<date>\b(?:(?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)?(?P<month>{_MONTH})\.?
            (?:\ (?P<late_day>\d\d?)(?:st|nd|rd|th)?)?,?\ (?:of\ )?(?P<year>{_YEAR})\b)
      | (?P<number>(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?(?![\w]|\.\d)|(?<![\w.])\.\d+\b)
      | (?P<word>\w+(?:['\u2019]\w+)?)
      | (?P<sign>(?<!\w)-(?=[\d$])|(?<=\w)-(?!\w)|[^\w\s.,;:?!'"`()$\u2018\u2019\u201c\u201d\u00bf-]|!(?==))""",
    re.VERBOSE | re.IGNORECASE,
)


def spellings_of(period: Period) -> list[str]:
    """The ways in which SQL refers to it. The same position means the same thing for every period of a unit."""
    edges = [edge.isoformat() for edge in (period.first, period.last, period.last + DAY, period.first - DAY)]
    return [*edges, period.label, edges[0][:7], edges[1][:7]]


@dataclass(frozen=True)
class Token:
    text: str
    """As it was typed."""
    start: int
    number: Decimal | None = None
    period: Period | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def word(self) -> str:
        return fold(self.text).replace("\u2019", "'")


def tokenize(question: str) -> list[Token]:
    return [token for match in _TOKEN.finditer(question) for token in _read(match)]


def _read(match: re.Match[str]) -> Iterator[Token]:
    text, start = match[0], match.start()
    if re.fullmatch(r"[1-9]\d{0,2}\.\d00", text):  # 60.000 is sixty thousand in much of the world.
        yield Token(text, start)
    elif match["number"]:
        year = Period(date(int(text), 1, 1), "year") if re.fullmatch(_YEAR, text) else None
        yield Token(text, start, Decimal(text.replace(",", "")), year)
    elif match["iso"] or match["date"]:
        yield Token(text, start, period=_period(match))
    elif text.lower() in _NUMBER_WORDS:
        yield Token(text, start, Decimal(_NUMBER_WORDS.index(text.lower())))
    elif len(text) > 2 and text[-2] in "'\u2019" and text[-1] in "sS":
        yield from (Token(text[:-2], start), Token(text[-2:], match.end() - 2))
    else:
        yield Token(text, start)


def _period(match: re.Match[str]) -> Period | None:
    if match["iso"]:
        year, month, *days = map(int, match["iso"].split("-"))
    else:
        year, month = int(match["year"]), [name[:3] for name in _MONTHS].index(match["month"][:3].lower()) + 1
        days = [int(day) for day in (match["day"], match["late_day"]) if day]
    try:
        return Period(date(year, month, days[0] if days else 1), "day" if days else "month") if len(days) < 2 else None
    except ValueError:
        return None
