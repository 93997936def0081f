"""Gathers, in one query, the facts from which each column's type is decided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from recall.core.dialect import quoted
from recall.sources.duckdb import Connection
from recall.sources.files.cell_sql import LETTERS, is_placeholder, trimmed
from recall.sources.files.grids import Grid
from recall.sources.files.readings import Reading, readings
from recall.sources.files.vocabulary import Shapes, vocabulary_of

Survey = Mapping[str, Any]
"""What one column's distinct values are like."""

_WORD = f"[{LETTERS}]+"
_SHORT_YEAR = rf"^\d\d?(?:st|nd|rd|th)?[-/. ]+(?:\d\d?|{_WORD})[-/., ]+\d\d(?:$|,? )"
_DATE_SHAPE = (
    rf"^(?:\d{{4}}-\d\d-\d\d[ T]\d\d:|(?:{_WORD},? )?\d\d?\.? (?:de )?{_WORD}\.? (?:de )?(?:19|20)\d\d\b)"
    r"|^\D{0,2}\d+[年년] ?\d+[月월]"
)
# A column with many shapes holds prose or codes.
_SHAPES = r"""
    SELECT list(DISTINCT shape) AS shapes, bool_or(regexp_matches(cell, '\d[.,]\d\d')),
           bool_or(regexp_matches(cell, '\d[.,]\d$'))
    FROM (SELECT *, regexp_replace(cell, '\d(?:[\d.,''’\x{a0}\x{202f}]*\d| \d{3})*', '#', 'g') AS shape FROM surveyed
          WHERE length(cell) <= 60)
    WHERE contains(shape, '#') GROUP BY place HAVING len(shapes) <= 100"""
_WRITTEN = "NOT is_blank AND NOT is_number"
_FACTS = {
    "values": "count(*) FILTER (NOT is_blank)",
    "rows": "sum(times) FILTER (NOT is_blank)",
    "blank": "min(cell) FILTER (is_blank)",
    "example": "min(cell) FILTER (NOT is_blank)",
    "written": f"min(cell) FILTER ({_WRITTEN})",
    "has_stored_numbers": "bool_or(is_number)",
    "is_tidy": "bool_and(raw = cell AND NOT is_blank)",
    "is_plain": r"bool_and(cell = point OR regexp_matches(cell, '^\d{4}-\d\d-\d\d'))",
    "is_bare_digits": r"bool_and(regexp_full_match(cell, '\d+(?:\.\d+)?')) FILTER (NOT is_blank)",
    "fewest_decimals": "min(length(split_part(point, '.', 2)))",
    "is_all_infinite": "bool_and(coalesce(contains(point, 'inf'), false)) FILTER (NOT is_blank)",
    "decimal_mark": "min(cell) FILTER (point <> comma)",
    "date_order": "min(cell) FILTER (dmy <> mdy)",
    "short_year": f"min(cell) FILTER (regexp_matches(cell, '{_SHORT_YEAR}'))",
    "offset": r"min(cell) FILTER (regexp_matches(cell, ':\d\d(?:\.\d+)? ?[-+](?:0[1-9]|1\d|00:?[1-9])'))",
    "may_lead_with_year": (
        r"bool_and(regexp_matches(cell, '^\d\d-\d\d-\d\d\b') AND try_strptime(left(cell, 8), '%y-%m-%d') IS NOT NULL) "
        "FILTER (NOT is_blank)"
    ),
    "has_dotted_dates": r"bool_or(clear IS NOT NULL AND regexp_matches(cell, '^\d\d?\.'))",
    "ends_in_zero": r"min(cell) FILTER (regexp_full_match(cell, '\d+\.\d+0'))",
    "counts_past_nine": (
        r"list_has_any(list(split_part(cell, '.', 1)) FILTER (regexp_matches(cell, '\.(?:[7-9]|1[12])$')), "
        "list(split_part(cell, '.', 1)) FILTER (suffix(cell, '.10'))) "
        r"AND NOT bool_or(regexp_matches(cell, '\.(?:0\d|2[1-9]|[3-9]\d|\d{3})'))"
    ),
    "two_parts": r"min(cell) FILTER (regexp_full_match(cell, '-?\d+:\d\d'))",
    "has_seconds": r"bool_or(regexp_matches(cell, ':\d\d[:.]'))",
    "may_be_clock": r"bool_and(regexp_matches(cell, '^(?:[01]\d|2[0-3]):')) FILTER (NOT is_blank)",
    "is_short": "avg(regexp_matches(cell, '^0[0-2]:')::INT) > 0.6 AND count(*) > 1",
    "has_one_letter": r"bool_and(regexp_full_match(cell, '[\d.]+ ?[A-Za-z]')) FILTER (NOT is_blank)",
    "distinct_months": "count(DISTINCT month(month))",
    "distinct_years": "count(DISTINCT year(month))",
    "sorts_as_text": r"bool_and(regexp_full_match(cell, '\d{4}[-/M]\d\d')) FILTER (NOT is_blank)",
    "short_month": r"min(cell) FILTER (month IS NOT NULL AND regexp_matches(cell, '^\D+\d\d$'))",
    "date_shaped": f"count(*) FILTER (regexp_matches(cell, '{_DATE_SHAPE}'))",
}


def survey(connection: Connection, grid: Grid, places: Collection[int]) -> dict[int, Survey]:
    """A column with no values gets none. `readings` are those that were tried."""
    if not places:
        return {}
    pairs = ", ".join(f"{{'place': {p}, 'raw': c{p}, 'is_number': {grid.is_number(p)}}}" for p in places)
    connection.execute(
        f"""CREATE OR REPLACE TEMP TABLE surveyed AS SELECT *, {trimmed("raw")} AS cell FROM (
                SELECT pair.place, pair.raw, pair.is_number, count(*) AS times
                FROM (SELECT unnest([{pairs}]) AS pair FROM {grid.relation}) GROUP BY ALL)"""
    )
    words = vocabulary_of([Shapes(*row) for row in connection.execute(_SHAPES).fetchall()])
    tried = _worth_trying(connection, readings(words))
    facts = _FACTS | _facts_of(tried)
    facts["currencies"] = f"list(DISTINCT regexp_extract(cell, '{words.currency}|%')) FILTER (NOT is_blank)"
    values = ", ".join(f"{reading.of('cell', 'is_number')} AS {reading.name}" for reading in tried)
    rows = connection.execute(
        f"""WITH parsed AS MATERIALIZED (
                SELECT *, {is_placeholder("cell")} AS is_blank, {values} FROM surveyed WHERE cell IS NOT NULL)
            SELECT place, {", ".join(facts.values())} FROM parsed GROUP BY place"""
    ).fetchall()
    return {row[0]: dict(zip(facts, row[1:], strict=True)) | {"readings": tried} for row in rows}


def _worth_trying(connection: Connection, known: Sequence[Reading]) -> list[Reading]:
    """The others give NULL at once."""
    signs = ", ".join(f"bool_or(regexp_matches(cell, {quoted(each.sign)}))" for each in known)
    pairs = zip(known, connection.execute(f"SELECT {signs} FROM surveyed").fetchall()[0], strict=True)
    return [
        each if is_seen or not each.sign else replace(each, parsed=lambda _: "NULL::DATE") for each, is_seen in pairs
    ]


def _facts_of(tried: Sequence[Reading]) -> dict[str, str]:
    facts: dict[str, str] = {}
    for reading in tried:
        name = reading.name
        facts |= {name: f"count({name})", f"not_{name}": f"min(cell) FILTER ({name} IS NULL AND NOT is_blank)"}
        facts[f"{name}_rows"] = f"coalesce(sum(times) FILTER ({name} IS NOT NULL), 0)"
        if reading.kind == "number":
            facts[f"{name}_digits"] = f"max(length(ltrim(split_part({name}, '.', 1), '-')))"
            # An exponent or an infinity needs a DOUBLE.
            facts[f"{name}_decimals"] = (
                f"max(CASE WHEN regexp_matches({name}, '[eEi]') THEN 99 ELSE length(split_part({name}, '.', 2)) END)"
            )
        elif reading.kind == "date":
            facts[f"{name}_has_time"] = f"bool_or({name} <> date_trunc('day', {name}))"
    return facts
