"""Gathers, in one query, the facts from which each column's type is decided."""

from collections.abc import Collection, Mapping
from typing import Any

from recall.sources.duckdb import Connection
from recall.sources.files.grids import Grid
from recall.sources.files.readings import CURRENCY, LETTERS, READINGS, is_placeholder, trimmed

Survey = Mapping[str, Any]
"""What one column's distinct values are like."""

_WORD = f"[{LETTERS}]+"
_SHORT_YEAR = rf"^\d\d?(?:st|nd|rd|th)?[-/. ]+(?:\d\d?|{_WORD})[-/., ]+\d\d(?:$|,? )"
_DATE_SHAPE = rf"^(?:\d{{4}}-\d\d-\d\d[ T]\d\d:|(?:{_WORD},? )?\d\d?\.? (?:de )?{_WORD}\.? (?:de )?(?:19|20)\d\d\b)"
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
    "currencies": f"list(DISTINCT regexp_extract(cell, '{CURRENCY}|%')) FILTER (NOT is_blank)",
    "decimal_mark": "min(cell) FILTER (point <> comma)",
    "date_order": "min(cell) FILTER (dmy <> mdy)",
    "short_year": f"min(cell) FILTER (regexp_matches(cell, '{_SHORT_YEAR}'))",
    "offset": r"min(cell) FILTER (regexp_matches(cell, ':\d\d(?:\.\d+)? ?[-+](?:0[1-9]|1\d|00:?[1-9])'))",
    "may_lead_with_year": (
        r"bool_and(regexp_matches(cell, '^\d\d-\d\d-\d\d\b') AND try_strptime(left(cell, 8), '%y-%m-%d') IS NOT NULL) "
        "FILTER (NOT is_blank)"
    ),
    "has_dotted_dates": r"bool_or(clear IS NOT NULL AND regexp_matches(cell, '^\d\d?\.'))",
    "date_shaped": f"count(*) FILTER (regexp_matches(cell, '{_DATE_SHAPE}'))",
}


def survey(connection: Connection, grid: Grid, places: Collection[int]) -> dict[int, Survey]:
    """A column with no values gets none."""
    if not places:
        return {}
    pairs = ", ".join(f"{{'place': {p}, 'raw': c{p}, 'is_number': {grid.is_number(p)}}}" for p in places)
    facts = _FACTS | _facts_of_readings()
    readings = ", ".join(f"{reading.of('cell', 'is_number')} AS {reading.name}" for reading in READINGS)
    rows = connection.execute(
        f"""WITH raws AS (SELECT pair.place, pair.raw, pair.is_number, count(*) AS times
                          FROM (SELECT unnest([{pairs}]) AS pair FROM {grid.relation}) GROUP BY ALL),
                 cells AS MATERIALIZED (SELECT *, {trimmed("raw")} AS cell FROM raws),
                 parsed AS MATERIALIZED (
                     SELECT *, {is_placeholder("cell")} AS is_blank, {readings}
                     FROM cells WHERE cell IS NOT NULL)
            SELECT place, {", ".join(facts.values())} FROM parsed GROUP BY place"""
    ).fetchall()
    return {row[0]: dict(zip(facts, row[1:], strict=True)) for row in rows}


def _facts_of_readings() -> dict[str, str]:
    facts: dict[str, str] = {}
    for reading in READINGS:
        name = reading.name
        facts |= {name: f"count({name})", f"not_{name}": f"min(cell) FILTER ({name} IS NULL AND NOT is_blank)"}
        facts[f"{name}_rows"] = f"coalesce(sum(times) FILTER ({name} IS NOT NULL), 0)"
        if reading.kind == "number":
            facts[f"{name}_digits"] = f"max(length(ltrim(split_part({name}, '.', 1), '-')))"
            # An exponent or an infinity needs a DOUBLE.
            facts[f"{name}_decimals"] = (
                f"max(CASE WHEN regexp_matches({name}, '[eEi]') THEN 99 ELSE length(split_part({name}, '.', 2)) END)"
            )
        elif reading.kind == "time":
            facts[f"{name}_has_time"] = f"bool_or({name} <> date_trunc('day', {name}))"
    return facts
