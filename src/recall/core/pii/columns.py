"""Judges a whole column, by its name and a sample of its values together."""

import re
from collections.abc import Mapping, Sequence

from recall.core.pii.names import Kind, hint_of, is_personal_key
from recall.core.pii.numbers import are_ibans, are_national_ids, are_phone_numbers
from recall.core.pii.text import MASK, scrub
from recall.core.schema import Column
from recall.core.words import name_words

CHECKED_VALUES, _FEWEST_INTEGERS = 300, 3
# One number in ten passes a card's checksum by chance, so a column needs far more than that.
_PERSONAL_SHARE = 1 / 3
_FEWEST_DIGITS: Mapping[Kind, int] = {
    "phone number": 7,
    "card number": 12,
    "bank account": 6,
    "national id": 6,
    "one-time code": 3,
    "secret": 4,
}
_FLAGS = ("0", "1", "t", "f", "y", "n", "true", "false", "yes", "no", "x")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}")
_MONEY = re.compile(r"\W{0,2}\d{1,6}[.,]\d\d ?\W?|\W{0,2}\d{1,3}(?:[.,]\d{3})+[.,]\d\d ?\W?")
_HAS_DECIMALS = re.compile(r"money|\(\d+, ?[1-9]", re.IGNORECASE)


def why_personal(column: Column, sample: Sequence[str]) -> str:
    """The reason to mask it, or nothing. Text that only mentions personal data is no reason."""
    if column.kind in ("time", "boolean"):
        return ""
    distinct = list(dict.fromkeys(sample))[:CHECKED_VALUES]
    if column.kind == "other" and any(map(is_personal_key, re.findall(r'[(<,] ?["`]?(\w+)["`]? ', column.type))):
        return "one of its fields is named as personal data"
    if (hint := hint_of(column.name)) and _may_hold(column, hint.kind):
        if hint.is_sure and not _are_harmless(hint.kind, column, distinct, len(sample)):
            return f"its name says {hint.kind}"
        if not hint.is_sure and _could_be(hint.kind, column, distinct, len(sample)):
            return f"its name and its values suggest {hint.kind}"
    return "" if column.kind == "number" else _by_values(column, distinct)


def has_personal_name(column: Column) -> bool:
    """Whether it is masked when nothing is known of its values."""
    return (column.kind == "other" or is_personal_key(column.name)) and bool(why_personal(column, []))


def needs_sample(column: Column) -> bool:
    return column.kind in ("text", "integer") or (column.kind == "number" and hint_of(column.name) is not None)


def _may_hold(column: Column, kind: Kind) -> bool:
    return column.kind in ("text", "other") or kind in _FEWEST_DIGITS


def _are_harmless(kind: Kind, column: Column, distinct: Sequence[str], count: int) -> bool:
    """Whether they are flags, categories or amounts, whatever the name says."""
    if not distinct:  # With values, the type tells nothing: pandas saves whole numbers with a gap among them as 5.0.
        return bool(_HAS_DECIMALS.search(column.type)) or (kind == "secret" and column.kind in ("integer", "number"))
    if all(value.lower() in _FLAGS or _DATE.match(value) or _MONEY.fullmatch(value) for value in distinct):
        return True
    if column.kind != "text":
        is_amount = any(re.search(r"^-|\.\d*[1-9]\d*$", value) for value in distinct)
        return is_amount or all(
            len(value.partition(".")[0]) < _FEWEST_DIGITS.get(kind, 0) and "e" not in value.lower()
            for value in distinct
        )
    # One repeated word may be a placeholder, with real values further down.
    are_words = len(distinct) > 1 and not any(re.search(r"@|\d.*\d|.{30}", value) for value in distinct)
    is_yes_or_no = len(distinct) == 2 and max(map(len, distinct)) <= 5 and len(name_words(column.name)) > 1
    return kind != "secret" and are_words and (len(distinct) * 2 <= count or is_yes_or_no)


def _could_be(kind: Kind, column: Column, distinct: Sequence[str], count: int) -> bool:
    if not distinct or kind == "e-mail address":
        return False  # An address is known by its shape alone.
    if kind == "secret":
        is_vocabulary = len(distinct) * 2 <= count or all(re.fullmatch("[A-Z]{1,6}", value) for value in distinct)
        fitting = [value for value in distinct if len(value) > 3 and " " not in value and not is_vocabulary]
    else:
        shape = re.compile(r"[A-Z]{0,4}[\d ()+./-]+(?<!\.\d)(?<!\.\d\d)[A-Z]{0,2}(?: ?\(\D+\))?")
        fitting = [v for v in distinct if shape.fullmatch(v) and sum(map(str.isdigit, v)) >= _FEWEST_DIGITS[kind]]
    return column.kind != "number" and sum(not _DATE.match(value) for value in fitting) * 2 > len(distinct)


def _by_values(column: Column, distinct: Sequence[str]) -> str:
    shaped = sum(scrub(value.strip()) == MASK for value in distinct)
    if shaped > 0 and shaped >= len(distinct) * _PERSONAL_SHARE:
        return "its values are shaped like personal data or secrets"
    if are_ibans(distinct):
        return "its values pass the checksum of an IBAN"
    if are_national_ids(distinct):
        return "its values pass the checksum of a national id"
    # A shorter integer has lost its trunk prefix, and is too much like an id.
    may_be_phones = column.kind == "text" or (len(distinct) >= _FEWEST_INTEGERS and min(map(len, distinct)) > 10)
    return "its values fit a telephone numbering plan" if may_be_phones and are_phone_numbers(distinct) else ""
