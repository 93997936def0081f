"""The ways to read a column of text as numbers, dates or truths. Each is SQL that gives NULL on a misfit."""

from collections.abc import Callable
from dataclasses import dataclass

from recall.core.dialect import quoted

Expression = Callable[[str], str]

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr\.?|zł)"
# Not \pL, which takes DuckDB 10 ms to compile each time that it is used.
LETTERS = r"A-Za-z\x{c0}-\x{52f}"
_GAP = r"[ \x{a0}\x{202f}]"
_ACCOUNTING_ZERO = rf"{CURRENCY}{_GAP}*[-–]|[-–]{_GAP}*{CURRENCY}"
_CLOCK = r"(?:,? \d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)?"
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTH_NAMES = (
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_PLACEHOLDERS = ("-", "--", "–", "—", "?", "#n/a", "n/a", "n.a.", "na", "nan", "none", "null", "\\n", "#div/0!")


@dataclass(frozen=True)
class Reading:
    name: str
    kind: str
    """number, time or boolean."""
    parsed: Expression
    """A number's plain digits as text, or a timestamp, or a truth."""
    setting: tuple[str, str] | None = None
    """The setting and the value that choose it over its rival."""

    def of(self, cell: str, is_number: str) -> str:
        """As `parsed`, but a cell is taken as it is where `is_number`, if given, is true."""
        if self.kind != "number" or not is_number:
            return self.parsed(cell)
        return f"CASE WHEN {is_number} AND NOT {is_placeholder(cell)} THEN lower({cell}) ELSE {self.parsed(cell)} END"


def trimmed(cell: str) -> str:
    """Without the spaces around it, or the ="..." by which an export keeps Excel from dropping zeros."""
    edges = f"ascii({cell}) IN (9, 32, 61, 160) OR suffix({cell}, ' ') OR suffix({cell}, chr(160))"
    bare = f"""regexp_replace(trim({cell}, ' ' || chr(9) || chr(160)), '^="(.*)"$', '\\1')"""
    return f"CASE WHEN {edges} THEN nullif({bare}, '') ELSE {cell} END"


def is_placeholder(cell: str) -> str:
    return f"lower({cell}) IN ({', '.join(map(quoted, _PLACEHOLDERS))})"


def _when(cell: str, pattern: str, value: str) -> str:
    return f"CASE WHEN regexp_full_match({cell}, {quoted(pattern)}) THEN {value} END"


def _number(mark: str, separator: str) -> Expression:
    group = rf"[{separator} '’\x{{a0}}\x{{202f}}]"
    # A leading zero makes it a code. The second form is India's 1,23,456.
    whole = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}})"
    digits = rf"(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+)"
    amount = rf"(?:{CURRENCY}{_GAP}*)?[-−]?{digits}(?:{_GAP}?(?:{CURRENCY}|%))?"
    unit = rf"(?:{_GAP}?(?:{CURRENCY}|%))"
    # A plus before a long run of digits, or before groups set apart by spaces, makes a phone number.
    gain = rf"(?:{whole})?[{mark}]\d+|0|[1-9]\d{{0,5}}|[1-9]\d{{0,2}}(?:[{separator}'’]\d{{3}})+"
    plus = rf"\+(?:(?:{gain})|{digits}{unit}|{CURRENCY}{_GAP}*{digits})"
    pattern = rf"[-−]?{amount}|(?:{CURRENCY}{_GAP}*)?\({amount}\)|{digits}-|{plus}"
    scientific = rf"-?\d(?:[{mark}]\d+[eE][-+]?|[eE][-+])\d{{1,3}}"

    def parsed(cell: str) -> str:
        sign = f"CASE WHEN regexp_matches({cell}, '[-−(]') THEN '-' ELSE '' END"
        bare = rf"regexp_replace({cell}, 'kr\.|[^0-9{mark}]', '', 'g')"
        plain = _when(cell, pattern, f"{sign} || replace({bare}, ',', '.')")
        pointed = f"replace({cell}, ',', '.')"
        zero = _when(cell, _ACCOUNTING_ZERO, "'0'")
        infinite = _when(cell, "(?i)[-+]?inf(?:inity)?", f"lower({cell})")
        return f"coalesce({plain}, {_when(cell, scientific, pointed)}, {zero}, {infinite})"

    return parsed


def _dated(pattern: str, *formats: str) -> Expression:
    """Separators become spaces first, so that one format serves 3/4/2026, 3-4-2026 and 3rd Apr, 2026."""
    spelled = ", ".join(quoted(each + clock) for each in formats for clock in _CLOCK_FORMATS)

    def parsed(cell: str) -> str:
        plain = rf"regexp_replace(regexp_replace({cell}, '(\d)(?:st|nd|rd|th)\b', '\1'), '[-/., ]+', ' ', 'g')"
        spaced = rf"regexp_replace(regexp_replace({plain}, '(?i)(\d)([ap]m)$', '\1 \2'), '(?i)\bsept\b', 'Sep')"
        return _when(cell, pattern + _CLOCK, f"try_strptime({spaced}, [{spelled}])")

    return parsed


def _either(*expressions: Expression) -> Expression:
    return lambda cell: f"coalesce({', '.join(each(cell) for each in expressions)})"


def _iso(cell: str) -> str:
    return _when(cell, r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?", f"try_cast({cell} AS TIMESTAMP)")


def _zoned(cell: str) -> str:
    pattern = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
    return _when(cell, pattern, f"try_cast(regexp_replace({cell}, ' ([-+Z])', '\\1') AS TIMESTAMPTZ)")


def _foreign(cell: str) -> str:
    """25 mars 2026, 25. März 2026 or 25 de marzo de 2026. A month may be cut short, if it is then still one month."""
    pattern = rf"(\d\d?)(?:er|\.)?[- ](?:de )?([{LETTERS}]+)\.?[- ](?:de )?(\d{{4}})(?:,? (\d\d?:\d\d(?::\d\d)?))?"
    day, word, year, clock = (f"regexp_extract({cell}, '^{pattern}$', {group})" for group in (1, 2, 3, 4))
    month = f"regexp_extract('{_MONTH_INDEX}', ' ' || strip_accents(lower({word})) || '=(\\d+)', 1)"
    stamp = f"trim({year} || '-' || {month} || '-' || {day} || ' ' || {clock})"
    return _when(cell, pattern, f"try_strptime({stamp}, ['%Y-%m-%d', '%Y-%m-%d %H:%M', '%Y-%m-%d %H:%M:%S'])")


def _month_index() -> str:
    months: dict[str, set[int]] = {}
    for language in _MONTH_NAMES:
        for number, name in enumerate(language.split(), 1):
            for start in (name[:3], name[:4], name[:5], name):
                months.setdefault(start, set()).add(number)
    return "".join(f" {start}={min(numbers)}" for start, numbers in months.items() if len(numbers) == 1)


def _truth(cell: str) -> str:
    return f"CASE lower({cell}) WHEN 'true' THEN true WHEN 'false' THEN false END"


_MONTH_INDEX = _month_index()
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"[A-Za-z]{3,9}\.?"
_NUMERIC = r"\d\d?(?:/\d\d?/|-\d\d?-)(?:\d\d){1,2}"
_CLEAR = _either(
    _iso,
    _dated(r"\d{4}[-/.]\d\d?[-/.]\d\d?", "%Y %m %d"),
    _dated(rf"{_DAY}\.?[-/ ]{_MONTH},?[-/ ](?:\d\d){{1,2}}", "%d %b %y", "%d %B %y", "%d %b %Y", "%d %B %Y"),
    _dated(rf"{_MONTH}[- ]{_DAY},?[- ]\d{{4}}", "%b %d %Y", "%B %d %Y"),
    # With dots the day always comes first.
    _dated(r"(?:\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d)", "%d %m %y", "%d %m %Y"),
    _foreign,
)

READINGS = (
    Reading("point", "number", _number(".", ","), ("decimal_mark", ".")),
    Reading("comma", "number", _number(",", "."), ("decimal_mark", ",")),
    Reading("clear", "time", _CLEAR),
    Reading("zoned", "time", _zoned),
    Reading("dmy", "time", _either(_dated(_NUMERIC, "%d %m %y", "%d %m %Y"), _CLEAR), ("date_order", "dmy")),
    Reading("mdy", "time", _either(_dated(_NUMERIC, "%m %d %y", "%m %d %Y"), _CLEAR), ("date_order", "mdy")),
    Reading("truth", "boolean", _truth),
)
