"""SQL that every reading of a cell is built from."""

from collections.abc import Callable

from recall.core.dialect import quoted

Expression = Callable[[str], str]

# Not \pL, which takes DuckDB 10 ms to compile each time that it is used.
LETTERS = r"A-Za-z\x{c0}-\x{52f}"
_NO_VALUE = ("-", "--", "–", "—", "?", "#n/a", "n/a", "n.a.", "na", "nan", "none", "null", "\\n", "#div/0!")
# MySQL's and SAP's zero dates, and what Excel shows for a date of 0.
_NO_DAY = ("0000-00-00", "0000/00/00", "00/00/0000", "00-00-0000", "00.00.0000", "1900-01-00", "00/01/1900", "1/0/1900")
_NO_TIME = ("", " 00:00", " 00:00:00", "t00:00:00", "t00:00:00z", " 00:00:00.000", " 00:00:00.000000")
PLACEHOLDERS = (*_NO_VALUE, *(day + time for day in _NO_DAY for time in _NO_TIME))


def trimmed(cell: str) -> str:
    """Without the spaces around it, or the ="..." by which an export keeps Excel from dropping zeros."""
    edges = f"ascii({cell}) IN (9, 32, 61, 160) OR suffix({cell}, ' ') OR suffix({cell}, chr(160))"
    bare = f"""regexp_replace(trim({cell}, ' ' || chr(9) || chr(160)), '^="(.*)"$', '\\1')"""
    return f"CASE WHEN {edges} THEN nullif({bare}, '') ELSE {cell} END"


def is_placeholder(cell: str) -> str:
    return f"lower({cell}) IN ({', '.join(map(quoted, PLACEHOLDERS))})"


def when(cell: str, pattern: str, value: str) -> str:
    return f"CASE WHEN regexp_full_match({cell}, {quoted(pattern)}) THEN {value} END"


def after(step: Expression, reading: Expression) -> Expression:
    """The reading of the step's result, which is worked out once however often the reading names it."""
    return lambda cell: f"list_transform([{step(cell)}], lambda own: {reading('own')})[1]"


def either(*expressions: Expression) -> Expression:
    return lambda cell: f"coalesce({', '.join(each(cell) for each in expressions)})"
