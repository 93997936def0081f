"""Holds DuckDB's functions that can make a value far longer. Its memory limit does not count what they build."""

import os
import re

OUT_OF_MEMORY = "Out of Memory Error"
_ROWS_AT_ONCE, _MOST_ARGUMENTS = 2048, 100
_SIZE = "strlen(CAST({} AS VARCHAR))"
_WIDEST = r"list_max(list_transform(regexp_extract_all(f, '[%{:.][-+ 0#<>^]?(\d+)', 1), lambda w: CAST(w AS DOUBLE)))"
_PLACES = "(strlen(s) - strlen(system.main.replace(s, a, ''))) / greatest(strlen(a), 1)"
_NUMBER = "TRY_CAST(CAST({} AS VARCHAR) AS DOUBLE)"  # Null for a time.
_SPAN = f"8 * ({_NUMBER.format('b')} - {_NUMBER.format('a')})"
_ITEMS = (f"8 * {_NUMBER.format('b')}", _SPAN, f"{_SPAN} / {_NUMBER.format('c')}")
# Each function's lists of parameters, with the bytes that it adds.
_GROWTH = {
    "repeat": {"s, n": f"{_SIZE.format('s')} * CAST(n AS DOUBLE)"},
    "lpad": {"s, n, p": "n"},
    "rpad": {"s, n, p": "n"},
    "replace": {"s, a, b": f"{_PLACES} * strlen(b)"},
    **{name: dict(zip(("b", "a, b", "a, b, c"), _ITEMS, strict=True)) for name in ("range", "generate_series")},
}


def limiting_macros(sql: str, memory: int) -> list[str]:
    """Statements that put a macro in front of each such function that the query may call."""
    most = memory // _ROWS_AT_ONCE // max(os.cpu_count() or 1, 2)
    # A macro cannot take any number of arguments, so there is one for each number that the query has commas for.
    arguments = (["f", *(f"v{n}" for n in range(count))] for count in range(min(sql.count(","), _MOST_ARGUMENTS) + 1))
    growth = _GROWTH | dict.fromkeys(("printf", "format"), dict.fromkeys(map(", ".join, arguments), _WIDEST))
    named = growth.keys() & re.findall(r"(\w+)\W*?\(", sql.lower())
    return [f"CREATE TEMP MACRO {name}{', '.join(_overloads(name, growth[name], most))}" for name in named]


def _overloads(name: str, growth: dict[str, str], most: int) -> list[str]:
    limited = "({0}) AS CASE WHEN {1} > {2} THEN error('{3}') ELSE system.main.{4}({0}) END"
    return [limited.format(names, added, most, OUT_OF_MEMORY, name) for names, added in growth.items()]
