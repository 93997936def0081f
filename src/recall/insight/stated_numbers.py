"""The numbers in a text, however its language writes them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from recall.core.words import words

# By their power of ten. Longer spellings come first.
_UNITS = {
    r"%|\uff05|p(?:er|our|or|ro) ?[cz]i?ent\w*": (0, -2),
    r"(?:mil+iard\w*|billions?|bilh\w+|mil millones|bn|mrd|mld|md|b|млрд)\b": (9,),
    r"(?:mil+i?[oóh]\w+|mio|mln|mn|млн)\b": (6,),
    r"m\b": (6, 0),
    r"(?:thousand|tausend|tsd|mille|mila|mil|k|тыс\w*)\b": (3,),
    r"hundred\b": (2,),
    "[万萬]": (4,),
    "[亿億]": (8,),
}
# Chinese, Japanese and Korean set numbers right against their words.
LETTER = r"[^\W\d_\u2e80-\ud7ff]"
_GAP = "[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    r"(?P<hedge>(?:about|almost|approx\w*|around|nearly|roughly|some|under|(?P<above>over|than)) |[~≈] ?)?"
    r"(?P<rank>(?:top|first|last|bottom|next|other|these) |#)?(?P<minus>(?<![\w)%])[-−])?[$€£]?"
    rf"(?<![\d_.])(?<!{LETTER})(?P<digits>\d{{1,3}}(?:{_GAP}\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    rf"(?:\s?(?P<unit>{'|'.join(_UNITS)})|(?P<ordinal>(?:st|nd|rd|th|er?|[ºª°])(?!\w)))?",
    re.IGNORECASE,
)
_NOTATIONS = (
    re.compile(r"(?P<whole>\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(?P<fraction>\d+))?"),
    re.compile(r"(?P<whole>\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(?P<fraction>\d+))?"),
)
# "One" is left out, being as often a pronoun.
_ONES = words("one two three four five six seven eight nine")
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate([*_ONES[1:], "ten", "eleven", "twelve"], 2)},
    **{f"{word}teen": n for n, word in enumerate(words("thir four fif six seven eigh nine"), 13)},
    **{
        f"{word}ty{ending}": tens * 10 + n
        for tens, word in enumerate(words("twen thir for fif six seven eigh nine"), 2)
        for n, ending in enumerate(["", *(f"-{one}" for one in _ONES)])
    },
}
_WORD = re.compile(r"\b[A-Za-z]+(?:-[A-Za-z]+)*\b")
_LIST_NUMBER = re.compile(r"^[ \t]*\d+[.)] ", re.MULTILINE)
_HEDGED_BY = Decimal("0.05")
_MOST_DIGITS = 400


@dataclass(frozen=True)
class Stated:
    text: str
    readings: tuple[tuple[Decimal, Decimal], ...]
    """Each value that it may stand for, with the leeway of its rounding. 1.234 has two."""
    parts: tuple["Stated", ...]
    """The numbers that it may be a run of, as 9.1.2024 is."""
    is_negative: bool
    is_rank: bool
    is_lower_bound: bool

    def is_among(self, known: Iterable[Decimal]) -> bool:
        # A fall may be told without its sign, but a sign may not be added.
        values = (abs(value) for value in known if value < 0 or not self.is_negative)
        return any(abs(value - stated) <= leeway for value in values for stated, leeway in self.readings)


def stated_numbers(text: str) -> list[Stated]:
    return [_stated(match) for match in _NUMBER.finditer(in_digits(_LIST_NUMBER.sub("", text)))]


def in_digits(text: str) -> str:
    return _WORD.sub(lambda word: str(_NUMBER_WORDS.get(word[0].lower(), word[0])), text)


def _stated(match: re.Match[str]) -> Stated:
    digits, unit = match["digits"], match["unit"] or ""
    powers = next((powers for pattern, powers in _UNITS.items() if re.fullmatch(pattern, unit, re.IGNORECASE)), (0,))
    readings = [
        (value.scaleb(power), leeway.scaleb(power))
        for value, leeway in _readings(re.sub(_GAP, "", digits), is_hedged=bool(match["hedge"]))
        for power in powers
    ]
    runs = re.split(_GAP if readings else r"\D", digits)
    return Stated(
        text=digits + unit,
        readings=tuple(readings),
        parts=tuple(part for run in runs for part in stated_numbers(run)) if len(runs) > 1 else (),
        is_negative=bool(match["minus"]),
        is_rank=bool(match["rank"] or match["ordinal"]) and not unit,
        is_lower_bound=bool(match["above"]),
    )


def _readings(digits: str, *, is_hedged: bool) -> Iterator[tuple[Decimal, Decimal]]:
    for notation in _NOTATIONS if len(digits) <= _MOST_DIGITS else ():
        if read := notation.fullmatch(digits):
            whole, fraction = re.sub(r"\D", "", read["whole"]), read["fraction"] or ""
            value, leeway = Decimal(f"{whole}.{fraction}"), Decimal(5).scaleb(-len(fraction) - 1)
            zeros = 0 if fraction else len(whole) - len(whole.rstrip("0"))
            # "About 1,500" is rounded to its last digit that is not a zero. 152,000 shows that in any language.
            if (is_hedged and not fraction) or zeros >= len("000"):
                leeway = max(leeway, min(Decimal(10 if is_hedged else 5).scaleb(zeros - 1), value * _HEDGED_BY))
            yield value, leeway
