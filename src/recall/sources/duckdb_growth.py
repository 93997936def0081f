"""Holds DuckDB's functions that can make a value far longer. Its memory limit does not count what they build."""

import re
from collections.abc import Iterator

OUT_OF_MEMORY = "Out of Memory Error"
_ROWS_AT_ONCE, _MOST_ARGUMENTS, _MOST_NESTED = 2048, 100, 3
_FORMATS = ("printf", "format")
_TEXT = "CAST({} AS VARCHAR)"
_S, _A, _B, _C = map(_TEXT.format, "sabc")
_FIELDS = r"array_to_string(regexp_extract_all(f, '%[-+ #\d.]+|\{[^{}]*\}'), ' ')"
_WIDEST = rf"list_max(CAST(regexp_extract_all({_FIELDS}, '\d+') AS DOUBLE[]))"
_PLACES = f"(strlen({_S}) - strlen(system.main.replace({_S}, {_A}, ''))) / greatest(strlen({_A}), 1)"
_NUMBER = "coalesce(TRY_CAST({0} AS DOUBLE), epoch(TRY_CAST({0} AS {1})))"
_SPAN = f"8 * ({_NUMBER.format(_B, 'TIMESTAMP')} - {_NUMBER.format(_A, 'TIMESTAMP')})"
_ITEMS = (f"8 * TRY_CAST({_B} AS DOUBLE)", _SPAN, f"{_SPAN} / {_NUMBER.format(_C, 'INTERVAL')}")
# Each function's lists of parameters, with the bytes that it adds.
_GROWTH = {
    "repeat": {"s, n": f"strlen({_S}) * CAST(n AS DOUBLE)"},
    "lpad": {"s, n, p": "n"},
    "rpad": {"s, n, p": "n"},
    "replace": {"s, a, b": f"{_PLACES} * strlen({_B})"},
    **{name: dict(zip(("b", "a, b", "a, b, c"), _ITEMS, strict=True)) for name in ("range", "generate_series")},
}


def limiting_macros(sql: str) -> list[str]:
    """Statements that put a macro in front of each such function that the query may call."""
    called = re.findall(r"\w+", sql.lower())
    # A macro repeats its arguments, so a long chain of `replace`, as for accents, would take exponential time.
    named = {*_GROWTH, *_FORMATS} & set(called) - ({"replace"} if called.count("replace") > _MOST_NESTED else set())
    growth = {name: _GROWTH.get(name) or _formatting(sql) for name in named}
    return [f"CREATE TEMP MACRO {name}{', '.join(_overloads(name, own))}" for name, own in growth.items()]


def _formatting(sql: str) -> dict[str, str]:
    """A macro cannot take any number of arguments, so there is one for each number that the query has commas for."""
    arguments = (["f", *(f"v{n}" for n in range(count))] for count in range(min(sql.count(","), _MOST_ARGUMENTS) + 1))
    return dict.fromkeys(map(", ".join, arguments), _WIDEST)


def allowance(memory: int, rows: float) -> str:
    """The statement that sets how many bytes one call may add, in a query that visits so many rows."""
    return f"SET VARIABLE recall_allowance = {memory / 2 / min(max(rows, 2), _ROWS_AT_ONCE):.0f}"


def _overloads(name: str, growth: dict[str, str]) -> Iterator[str]:
    """The test is inside the call, since the planner would work out a call on constants before any test around it."""
    for names, added in growth.items():
        first, *others = names.split(", ")
        tested = f"CASE WHEN {added} > getvariable('recall_allowance') THEN error('{OUT_OF_MEMORY}') ELSE {first} END"
        yield f"({names}) AS system.main.{name}({', '.join([tested, *others])})"
