"""Finds a stored query's parameters: the values in its question that are literals in its SQL."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Literal as OneOf

from recall.core.notes import Note
from recall.core.periods import Period
from recall.core.schema import Column, Schema, Table
from recall.core.words import name_words, stem
from recall.memory.reuse.tokens import Token, spellings_of, tokenize
from recall.sql.literals import Literal, Outline, outline

Value = str | Decimal | Period

_DATE_IN_LITERAL = re.compile(r"([%_ ]*)((?:1[89]|2[01])\d\d(?:-\d\d){0,2})((?:[ T][\d:.+Z -]*|[-%_ ]*))")
_NUMBER_IN_LITERAL = re.compile(r"([-+]?)(\d+(?:\.\d+)?)( [a-zA-Z]+)?")
_RANKS = ("#", "no", "number", "place", "position", "rank", "ranked")
_ABOUT_YEARS = re.compile(r"year|season|%y")
_ABOUT_MONTHS = re.compile(r"month|%m")


@dataclass(frozen=True)
class Slot:
    kind: OneOf["text", "number", "period"]
    value: Value
    first: int
    stop: int
    """The question's tokens that it covers, as a range."""
    literals: tuple[Literal, ...]

    @property
    def columns(self) -> list[tuple[Table, Column]]:
        return list(dict.fromkeys(literal.column for literal in self.literals if literal.column))

    def filled(self, value: Value) -> Mapping[Literal, str] | None:
        """Each literal's new text, or None if the value does not fit them all."""
        texts = {literal: self._text(literal, value) for literal in self.literals}
        return None if None in texts.values() else {literal: str(text) for literal, text in texts.items()}

    def _text(self, literal: Literal, value: Value) -> str | None:
        if isinstance(value, Period):
            return _moved(literal, self.value, value) if isinstance(self.value, Period) else None
        if isinstance(value, Decimal):
            if literal.role in ("limit", "span") and (value % 1 or not 0 < value < 10**9):
                return None
            return re.sub(r"\d+(?:\.\d+)?", format(value.normalize(), "f"), literal.value, count=1)
        text = value.lower() if literal.folds == "lower" else value.upper() if literal.folds == "upper" else value
        if literal.role != "pattern":
            return text
        return None if re.search(r"[%_\\]", text) else literal.value.replace(literal.value.strip("%"), text)


@dataclass(frozen=True)
class Template:
    note: Note
    tokens: tuple[Token, ...]
    slots: tuple[Slot, ...]
    outline: Outline
    derived: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)
    """What other modules have worked out from it."""

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The tokens that fill each slot."""
        return [(slot.first, slot.stop) for slot in self.slots]

    @cached_property
    def nouns(self) -> frozenset[str]:
        """Stems of the names that the query uses."""
        names = (*self.outline.real_names, *self.outline.aliases)
        return frozenset(stem(word) for name in names for word in name_words(name))

    @cached_property
    def measures(self) -> frozenset[str]:
        """Stems of the names of its numeric columns, and of what it computes."""
        names = (*self.outline.numeric_names, *self.outline.aliases)
        return frozenset(stem(word) for name in names for word in name_words(name))


def make_template(note: Note, schema: Schema) -> Template:
    """A value becomes a parameter only where its part in the query is beyond doubt. Otherwise it must be repeated."""
    tokens, found = tokenize(note.text), outline(note.sql or "", schema)
    data = [literal for literal in found.literals if literal.role != "setting"]
    slots: list[Slot] = []
    for slot in (*_period_slots(tokens, data), *_text_slots(tokens, data), *_number_slots(tokens, data)):
        overlaps = any(slot.first < other.stop and other.first < slot.stop for other in slots)
        shares = any(set(slot.literals) & set(other.literals) for other in slots)
        # `sales_2024` and `is_delivered` would not follow the value.
        words = {token.word for token in tokens[slot.first : slot.stop]}
        is_in_a_name = any(words <= set(name_words(name)) for name in found.real_names)
        if not (overlaps or shares or is_in_a_name):
            slots.append(slot)
    return Template(note, tuple(tokens), tuple(sorted(slots, key=lambda slot: slot.first)), found)


def has_unasked_date(question: str, sql: str, schema: Schema) -> bool:
    """Whether the query fixes a date that the question does not, as a model does for "last month"."""
    periods = [token.period for token in tokenize(question) if token.period]
    dated = (literal for literal in outline(sql, schema).literals if _is_dated(literal))
    return any(not any(_moved(literal, period, period) for period in periods) for literal in dated)


def _is_dated(literal: Literal) -> bool:
    is_year = bool(_ABOUT_YEARS.search(literal.subject))
    return bool(_DATE_IN_LITERAL.fullmatch(literal.value)) and (literal.is_string or is_year)


def _moved(literal: Literal, old: Period, new: Period) -> str | None:
    """The literal as it would be for another period, or None if it is not a spelling of the old one."""
    if old.unit != new.unit:
        return None
    if _is_dated(literal) and (parts := _DATE_IN_LITERAL.fullmatch(literal.value)):
        spellings = dict(reversed(list(zip(spellings_of(old), spellings_of(new), strict=True))))
        spellings[str(old.first.year)] = str(new.first.year)
        is_coarser = len(parts[2]) < {"year": 4, "month": 7, "day": 10}[old.unit] and old.unit == "day"
        return f"{parts[1]}{spellings[parts[2]]}{parts[3]}" if parts[2] in spellings and not is_coarser else None
    if old.unit == "month" and _is_month_number(literal) and int(literal.value) == old.first.month:
        return f"{new.first.month:0{2 if literal.is_string else 1}}"
    return None


def _is_month_number(literal: Literal) -> bool:
    return literal.role == "equal" and literal.value.isdecimal() and bool(_ABOUT_MONTHS.search(literal.subject))


def _period_slots(tokens: Sequence[Token], literals: Sequence[Literal]) -> Iterator[Slot]:
    periods = {index: token.period for index, token in enumerate(tokens) if token.period}
    claims = {index: [lit for lit in literals if _moved(lit, period, period)] for index, period in periods.items()}
    claimed = [literal for own in claims.values() for literal in own]
    # A date that no period explains, or that two do, may have been derived in a way that cannot be followed.
    if len(claimed) != len(set(claimed)) or any(_is_dated(lit) and lit not in claimed for lit in literals):
        return
    for index, own in claims.items():
        pins_the_month = any("-" in literal.value.strip("-%") or _is_month_number(literal) for literal in own)
        if own and (periods[index].unit == "year" or pins_the_month):
            yield Slot("period", periods[index], index, index + 1, tuple(own))


def _text_slots(tokens: Sequence[Token], literals: Sequence[Literal]) -> Iterator[Slot]:
    def core(literal: Literal) -> str:
        return literal.value.strip("%") if literal.role == "pattern" else literal.value

    asked = [token.word for token in tokens]
    texts = [literal for literal in literals if literal.is_string and not _is_dated(literal)]
    for value in sorted({core(literal) for literal in texts}, key=len, reverse=True):
        own = tuple(literal for literal in texts if core(literal).lower() == value.lower())
        wanted = [token.word for token in tokenize(value)]
        places = [start for start in range(len(asked)) if wanted and asked[start : start + len(wanted)] == wanted]
        compared = [literal for literal in own if literal.subject]
        is_plain = compared and all(literal.column and literal.role in ("equal", "pattern") for literal in compared)
        if len(places) == 1 and is_plain and not _NUMBER_IN_LITERAL.fullmatch(value):
            yield Slot("text", value, places[0], places[0] + len(wanted), own)


def _number_slots(tokens: Sequence[Token], literals: Sequence[Literal]) -> Iterator[Slot]:
    numbers = {
        literal: Decimal(parts[2])
        for literal in literals
        if (parts := _NUMBER_IN_LITERAL.fullmatch(literal.value)) and (literal.role == "span" or not parts[3])
    }
    asked = [token.number for token in tokens]
    for index, number in enumerate(asked):
        own = tuple(literal for literal, value in numbers.items() if value == number)
        if number is None or asked.count(number) > 1 or len({(lit.role, lit.subject) for lit in own}) != 1:
            continue
        # "Top 3" may also be there as `rank < 4`, and 100 dollars as 10000 cents.
        derived = (number + 1, number - 1, number * 100, number / 100)
        others = (
            value for literal, value in numbers.items() if value > 1 and value not in asked and literal.role != "other"
        )
        is_code = any(literal.value.startswith("0") and literal.is_string for literal in own)
        # "The number 2 seller" is one row, and not two.
        is_code = is_code or (own[0].role == "limit" and index > 0 and tokens[index - 1].word in _RANKS)
        if own[0].role != "other" and not (_is_dated(own[0]) or is_code or any(value in derived for value in others)):
            yield Slot("number", number, index, index + 1, own)
