"""SQL that reads a date, a moment or a month as a timestamp."""

from collections.abc import Mapping

from recall.core.dialect import quoted
from recall.sources.files.cell_sql import LETTERS, Expression, after, either, when

_FRACTION = r"(:\d\d:\d\d)[.,:](\d{1,9})"
_CLOCK = r"(?:,? \d\d?:\d\d(?::\d\d(?:[.,:]\d{1,9})?)?(?: ?[AaPp][Mm])?)?"
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"[A-Za-z]{3,9}\.?"
_NUMERIC = r"\d\d?(?:/\d\d?/|-\d\d?-)(?:\d\d){1,2}"
_YEAR = r"(?:19|20)\d\d"
_YEAR_SIGN = r"(?: ?[гр]\.?| r\.)?"  # As Russian, Ukrainian and Polish dates end.


def unambiguous(months: Mapping[str, int]) -> Expression:
    """`months` has the numbers of the months' names in the file's language."""
    spelled = either(
        _dated(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}\. \d\d?\. \d\d?\.?", "%Y %m %d"),
        _dated(rf"{_DAY}\.?[-/ ]{_MONTH},?[-/ ](?:\d\d){{1,2}}", "%d %b %y", "%d %B %y", "%d %b %Y", "%d %B %Y"),
        _dated(rf"{_MONTH}[- ]{_DAY},?[- ]\d{{4}}", "%b %d %Y", "%B %d %Y"),
        # With dots the day always comes first.
        _dated(r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d", "%d %m %y", "%d %m %Y"),
        *[lambda cell: _named_day(cell, months)] * bool(months),
    )
    return either(_iso, after(_plain_clock, spelled))


def in_order(first: str, second: str) -> Expression:
    """3/4/2026, with `%d` and `%m` in the given order."""
    return after(_plain_clock, _dated(_NUMERIC, f"{first} {second} %y", f"{first} {second} %Y"))


def zoned(cell: str) -> str:
    pattern = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
    return when(cell, pattern, f"try_cast(regexp_replace({cell}, ' ([-+Z])', '\\1') AS TIMESTAMPTZ)")


def month(months: Mapping[str, int]) -> Expression:
    """Its first day."""

    def parsed(cell: str) -> str:
        digits = rf"trim(regexp_replace({cell}, '\D+', ' ', 'g'))"
        pattern = rf"([{LETTERS}]+)\.?,?(?:(?:[-/ ]'?|')(\d\d)|[-/ ]?(?:de )?({_YEAR})){_YEAR_SIGN}"
        word, short, year = (f"regexp_extract({cell}, {quoted(f'^{pattern}$')}, {group})" for group in (1, 2, 3))
        english = f"month(try_strptime(regexp_replace({word}, '(?i)^sept$', 'Sep'), ['%b', '%B']))::VARCHAR"
        named = f"coalesce({english}, {_number_of(word, months)}) || ' ' || {short} || {year}"
        readings = (
            when(cell, pattern, f"try_strptime({named}, ['%m %y', '%m %Y'])"),
            when(cell, rf"\d\d?[-/.]{_YEAR}", f"try_strptime({digits}, '%m %Y')"),
            when(cell, rf"{_YEAR}(?:[-/M]\d\d?| ?[年년] ?\d\d? ?[月월][度份]?)", f"try_strptime({digits}, '%Y %m')"),
            when(cell, rf"{_YEAR}[- ]{_MONTH}", f"try_strptime(replace({cell}, '-', ' '), ['%Y %b', '%Y %B'])"),
        )
        return f"coalesce({', '.join(readings)})"

    return parsed


def quarter(cell: str) -> str:
    first_day = f"make_timestamp(right({cell}, 4)::INT, 3 * {cell}[2]::INT - 2, 1, 0, 0, 0)"
    return when(cell, f"Q[1-4][-/ ]{_YEAR}", first_day)


def _plain_clock(cell: str) -> str:
    """Without a weekday, and with the time as 1:02:03 PM, however SQL Server, Oracle, Kibana or Korean wrote it."""
    steps = (
        (r" @ |\s{2,}| ?[(（]\D{1,3}[)）] ?", " "),
        (r" (\d\d)\.(\d\d)\.(\d\d(?:[.,]\d+)?(?: [AP]M)?)$", r" \1:\2:\3"),
        (r" ?(?:오전|上午|午前) ?([\d:.]+)$", r" \1 AM"),
        (r" ?(?:오후|下午|午後) ?([\d:.]+)$", r" \1 PM"),
        (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일] ?(?:(?:星期|周)\D|\D(?:曜日|요일))? ?", r"\1/\2/\3 "),
        (r" (\d\d?)[時时点시] ?(\d\d)[分분] ?(\d\d)[秒초]$", r" \1:\2:\3"),
        (r" (\d\d?)[時时点시] ?(\d\d)[分분]$", r" \1:\2"),
    )
    cell = f"translate({cell}, '０１２３４５６７８９／：', '0123456789/:')"
    for pattern, replacement in steps:
        cell = f"regexp_replace({cell}, '{pattern}', '{replacement}', 'g')"
    return f"trim({cell})"


def _dated(pattern: str, *formats: str) -> Expression:
    """Separators become spaces first, so that one format serves 3/4/2026, 3-4-2026 and 3rd Apr, 2026."""
    spelled = ", ".join(quoted(each + clock) for each in formats for clock in _CLOCK_FORMATS)

    def parsed(cell: str) -> str:
        bare = rf"regexp_replace({cell}, '{_FRACTION}|(\d)(?:st|nd|rd|th)\b', '\1\3', 'g')"
        plain = rf"trim(regexp_replace({bare}, '[-/., ]+', ' ', 'g'))"
        spaced = rf"regexp_replace(regexp_replace({plain}, '(?i)(\d)([ap]m)$', '\1 \2'), '(?i)\bsept\b', 'Sep')"
        fraction = f"to_microseconds(rpad(regexp_extract({cell}, '{_FRACTION}', 2), 6, '0')::INT)"
        return when(cell, f"(?:{pattern}){_CLOCK}", f"try_strptime({spaced}, [{spelled}]) + {fraction}")

    return parsed


def _iso(cell: str) -> str:
    return when(cell, r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?", f"try_cast({cell} AS TIMESTAMP)")


def _named_day(cell: str, months: Mapping[str, int]) -> str:
    """25 mars 2026, 25. März 2026 or 25 de marzo de 2026."""
    pattern = (
        rf"(\d\d?)(?:er|\.)?[- ](?:de )?([{LETTERS}]+)\.?[- ](?:de )?(\d{{4}}){_YEAR_SIGN}"
        r"(?:,? (\d\d?:\d\d(?::\d\d)?))?"
    )
    day, word, year, clock = (f"regexp_extract({cell}, '^{pattern}$', {group})" for group in (1, 2, 3, 4))
    stamp = f"trim({year} || '-' || {_number_of(word, months)} || '-' || {day} || ' ' || {clock})"
    return when(cell, pattern, f"try_strptime({stamp}, ['%Y-%m-%d', '%Y-%m-%d %H:%M', '%Y-%m-%d %H:%M:%S'])")


def _number_of(word: str, months: Mapping[str, int]) -> str:
    branches = "".join(f" WHEN {quoted(name)} THEN '{number}'" for name, number in months.items())
    return f"CASE {word}{branches} END" if months else "NULL"
