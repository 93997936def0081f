"""SQL that reads a number, with its sign, its grouping and its currency."""

import re
from collections.abc import Collection

from recall.sources.files.cell_sql import Expression, when

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr\.?|zł)"
_GAP = r"[ \x{a0}\x{202f}]"


def currency_pattern(words: Collection[str]) -> str:
    """The common currencies, and those that a file has."""
    own = (re.escape(word).replace("\\ ", " ") for word in sorted(words, key=len, reverse=True))
    return f"(?:{'|'.join([*own, CURRENCY])})"


def number(mark: str, separator: str, currency: str) -> Expression:
    group = rf"[{separator} '’\x{{a0}}\x{{202f}}]"
    # A leading zero makes it a code. The second form is India's 1,23,456.
    whole = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}})"
    digits = rf"(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+)"
    amount = rf"(?:{currency}{_GAP}*)?[-−]?{digits}(?:{_GAP}?(?:{currency}|%))?"
    unit = rf"(?:{_GAP}?(?:{currency}|%))"
    # A plus before a long run of digits, or before groups set apart by spaces, makes a phone number.
    gain = rf"(?:{whole})?[{mark}]\d+|0|[1-9]\d{{0,5}}|[1-9]\d{{0,2}}(?:[{separator}'’]\d{{3}})+"
    plus = rf"\+(?:(?:{gain})|{digits}{unit}|{currency}{_GAP}*{digits})"
    pattern = rf"[-−]?{amount}|(?:{currency}{_GAP}*)?\({amount}\)|{digits}-|{plus}"
    scientific = rf"-?\d(?:[{mark}]\d+[eE][-+]?|[eE][-+])\d{{1,3}}"

    accounting_zero = rf"{currency}{_GAP}*[-–]|[-–]{_GAP}*{currency}"

    def parsed(cell: str) -> str:
        cell = rf"regexp_replace({cell}, '(\d)[{mark}][-–]+', '\1')"  # 100,- is a round amount.
        sign = f"CASE WHEN regexp_matches({cell}, '[-−(]') THEN '-' ELSE '' END"
        bare = rf"regexp_replace({cell}, '{currency}|[^0-9{mark}]', '', 'g')"
        plain = when(cell, pattern, f"{sign} || replace({bare}, ',', '.')")
        pointed = f"replace({cell}, ',', '.')"
        zero = when(cell, accounting_zero, "'0'")
        infinite = when(cell, "(?i)[-+]?inf(?:inity)?", f"lower({cell})")
        code = rf"regexp_full_match({cell}, '[A-Z]+-\d+')"  # CAD-101 is a ticket.
        return f"coalesce(if({code}, NULL, {plain}), {when(cell, scientific, pointed)}, {zero}, {infinite})"

    return parsed
