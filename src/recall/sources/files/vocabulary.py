"""Looks up the words that stand beside a file's digits, as currencies and months, in Unicode's locale data (CLDR)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from recall.sources.files.amounts import CURRENCY, currency_pattern

# Each takes some milliseconds to load, and there are a thousand.
_LOCALES = (  # noqa: SIM905
    "en_US en_IN en_ZA en_KE en_NG en_PH en_MY en_PK de_DE de_AT de_CH fr_FR es_ES es_MX es_PE it_IT pt_BR nl_NL "
    "pl_PL cs_CZ sk_SK hu_HU ro_RO bg_BG hr_HR sl_SI sr_RS ru_RU uk_UA el_GR tr_TR sv_SE nb_NO da_DK fi_FI et_EE "
    "lv_LV lt_LT ar_AE ar_SA he_IL id_ID vi_VN th_TH zh_CN zh_TW ja_JP ko_KR"
).split()
_NOT_IN_CLDR = ("元", "rmb", "tl", "đ", "р", "kc", "zl", "fr", "sfr", "fcfa")
_WORDS = r"[^#\s()+\-−'/:,%]+(?: [^#\s()'/:,]+){0,2}|S/\.?"
_AMOUNT = re.compile(
    rf"[-+−(]*(?:(?P<before>{_WORDS})(?P<gap>\s*)[-−(]*#(?:[.,][-–]+)?|#(?:[.,][-–]+)?\s*(?P<after>{_WORDS}))\)?"
)
_DATE = re.compile(
    r"(?:#(?:er|\.)?[- ](?:de )?)?(?P<month>[^\W\d_]{3,})\.?,?[-/ ](?:de )?'?#(?: ?[гр]\.?| r\.)?(?:,? #:#(?::#)?)?"
)
_ENGLISH_MONTHS = "january february march april may june july august september october november december"


@dataclass(frozen=True)
class Shapes:
    """A column's distinct values, with # for each number in them."""

    shapes: Collection[str]
    has_cents: bool
    has_tenths: bool


@dataclass(frozen=True)
class Vocabulary:
    currency: str = CURRENCY
    """A pattern."""
    months: Mapping[str, int] = field(default_factory=dict)


def vocabulary_of(columns: Collection[Shapes]) -> Vocabulary:
    currencies = {word for column in columns for word in _currencies_in(column)}
    months = {word: number for column in columns for word, number in _months_in(column.shapes)}
    return Vocabulary(currency_pattern(currencies), months)


def _currencies_in(column: Shapes) -> Iterator[str]:
    for found in filter(None, map(_AMOUNT.fullmatch, column.shapes)):
        word = found["before"] or found["after"]
        is_latin = word.isascii() and word.isalpha()
        # Q1, R10.13 and 5K are codes and sizes, and so are PEN12, RM 101 and PHP 8.1.
        is_code = is_latin and len(word) == 1 and not (column.has_cents and " " in found[0])
        if is_latin and found["before"]:
            is_code |= column.has_tenths or not (column.has_cents or (found["gap"] and len(word) > 2))
        if not (is_code or re.fullmatch(CURRENCY, word)) and _is_currency(word, may_be_rare=column.has_cents):
            yield word


def _is_currency(word: str, *, may_be_rare: bool) -> bool:
    """A rare currency's code, such as TOP, is more often a word."""
    key = word.lower().rstrip(".")
    if key in _currency_words() or (may_be_rare and word in _locales()[0].currencies):
        return True
    is_cut_short = len(key) >= 3 and (word.endswith(".") or not word.isascii())
    return is_cut_short and any(each.startswith(key) for each in _currency_words())


def _months_in(shapes: Iterable[str]) -> Iterator[tuple[str, int]]:
    words = {found["month"] for found in map(_DATE.fullmatch, shapes) if found}
    if all(f" {word.lower()}" in f" {_ENGLISH_MONTHS}" for word in words):
        return
    # Listopad is November in Polish and October in Croatian, so the column's other words choose the language.
    fitting = [names for names in _month_names() if names.keys() >= set(map(_bare, words))] or _month_names()
    for word in words:
        if len(numbers := {number for names in fitting for number in names.get(_bare(word), ())}) == 1:
            yield word, numbers.pop()


def _bare(word: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFD", word.lower()) if each.isalpha())


@cache
def _locales() -> list[Any]:
    from babel import Locale

    return [Locale.parse(name) for name in _LOCALES]


@cache
def _currency_words() -> frozenset[str]:
    """The codes, symbols and names of these countries' currencies, in their languages and in English."""
    from babel.numbers import get_currency_name, get_territory_currencies

    words = set(_NOT_IN_CLDR)
    for locale in _locales():
        for code in (*get_territory_currencies(locale.territory), "USD", "EUR", "GBP"):
            spoken = (locale, _locales()[0])
            names = {get_currency_name(code, count, each) for each in spoken for count in (None, 1, 2, 5)}
            words |= {code, *names, *(name.split()[-1] for name in names)}
            words |= {each.currency_symbols.get(code, code) for each in spoken}
    return frozenset(word.lower().strip(".\u200e\u200f") for word in words)


@cache
def _month_names() -> list[Mapping[str, set[int]]]:
    """For each language, the months that a name, or its start, may stand for."""
    languages: list[Mapping[str, set[int]]] = []
    for locale in _locales():
        names = defaultdict(set)
        for use in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[use][width].items():
                    for length in (3, 4, 5, None):
                        names[_bare(name)[:length]].add(number)
        languages.append(dict(names))
    return languages
