"""Decides each column's type from all of its values. One that is in doubt stays text, and says why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recall.sources.duckdb import Connection
from recall.sources.files.options import FileOptions
from recall.sources.files.readings import CURRENCY, READINGS, Reading, is_placeholder, trimmed

Survey = Mapping[str, Any]
"""What one column's distinct values are like."""

_MOST_DIGITS, _MOST_DECIMALS = 18, 6
_MOSTLY = 0.6
_RIVALS = {"decimal_mark": ("point", "comma"), "date_order": ("dmy", "mdy")}
_CHOICES = {"decimal_mark": "'.' or ','", "date_order": "dmy or mdy"}


@dataclass(frozen=True)
class Decision:
    expression: str
    """SQL for the typed value, which is right for every value that was surveyed."""
    assumption: str | None = None
    """SQL that is quick, and fails on a value unlike those surveyed. None if all must be surveyed first."""
    comment: str = ""
    notice: str = ""


def survey(connection: Connection, relation: str, places: Collection[int]) -> dict[int, Survey]:
    if not places:
        return {}
    pairs = ", ".join(f"{{'place': {place}, 'raw': c{place}}}" for place in places)
    facts = {
        "values": "count(*) FILTER (NOT is_blank)",
        "blank": "min(cell) FILTER (is_blank)",
        "example": "min(cell) FILTER (NOT is_blank)",
        "is_tidy": "bool_and(raw = cell AND NOT is_blank)",
        "is_plain": r"bool_and(cell = point OR regexp_matches(cell, '^\d{4}-\d\d-\d\d'))",
        "currencies": f"list(DISTINCT regexp_extract(cell, '{CURRENCY}|%')) FILTER (NOT is_blank)",
        "decimal_mark": "min(cell) FILTER (point <> comma)",
        "date_order": "min(cell) FILTER (dmy <> mdy)",
    }
    for reading in READINGS:
        name = reading.name
        facts |= {name: f"count({name})", f"not_{name}": f"min(cell) FILTER ({name} IS NULL AND NOT is_blank)"}
        if reading.kind == "number":
            facts[f"{name}_digits"] = f"max(length(ltrim(split_part({name}, '.', 1), '-')))"
            facts[f"{name}_decimals"] = (
                f"max(CASE WHEN {name} ILIKE '%e%' THEN 99 ELSE length(split_part({name}, '.', 2)) END)"
            )
        elif reading.kind == "time":
            facts[f"{name}_has_time"] = f"bool_or({name} <> date_trunc('day', {name}))"
    readings = ", ".join(f"{reading.parsed('cell')} AS {reading.name}" for reading in READINGS)
    rows = connection.execute(
        f"""WITH raws AS (SELECT DISTINCT pair.place, pair.raw FROM (SELECT unnest([{pairs}]) AS pair FROM {relation})),
                 cells AS MATERIALIZED (SELECT place, raw, {trimmed("raw")} AS cell FROM raws),
                 parsed AS MATERIALIZED (
                     SELECT *, {is_placeholder("cell")} AS is_blank, {readings}
                     FROM cells WHERE cell IS NOT NULL)
            SELECT place, {", ".join(facts.values())} FROM parsed GROUP BY place"""
    ).fetchall()
    return {row[0]: dict(zip(facts, row[1:], strict=True)) for row in rows}


def decide(names: Sequence[str], surveys: Mapping[int, Survey], options: FileOptions, delimiter: str) -> list[Decision]:
    # What one column leaves open, another column of the same file may settle.
    settled = {setting: getattr(options, setting) or _shown_by(surveys.values(), setting) for setting in _RIVALS}
    return [_decide(name, f"c{place}", surveys.get(place), settled, delimiter) for place, name in enumerate(names)]


def _fitting(found: Survey) -> list[Reading]:
    return [reading for reading in READINGS if 0 < found["values"] == found[reading.name]]


def _shown_by(surveys: Collection[Survey], setting: str) -> str | None:
    fits = ([r.setting[1] for r in _fitting(found) if r.setting and r.setting[0] == setting] for found in surveys)
    shown = {values[0] for values in fits if len(values) == 1}
    return shown.pop() if len(shown) == 1 else None


def _decide(name: str, cell: str, found: Survey | None, settled: Mapping[str, str | None], delimiter: str) -> Decision:
    text = trimmed(cell)
    if found is None or not found["values"]:
        return Decision(text)
    if not (fitting := _fitting(found)):
        nearest = max(READINGS, key=lambda reading: found[reading.name])
        noun = {"number": "number", "time": "date"}.get(nearest.kind, "truth value")
        misfit = found[f"not_{nearest.name}"]
        is_mostly = found[nearest.name] >= found["values"] * _MOSTLY and not misfit.isdigit()
        return Decision(
            text,
            text,
            notice=f"{name} is kept as text, because {misfit[:40]!r} is no {noun} like the others." * is_mostly,
        )
    reading, notice = fitting[0], ""
    if len(fitting) > 1 and reading.setting and (example := found[setting := reading.setting[0]]):
        chosen = settled[setting] or (_usual_mark(example, delimiter) if setting == "decimal_mark" else None)
        if chosen is None:
            notice = (
                f"{name} is kept as text, because {example} can be read in two ways. "
                f"Set {setting} to {_CHOICES[setting]}."
            )
            return Decision(text, None, "Text, in an undecided format", notice)
        reading = next(each for each in fitting if each.setting == (setting, chosen))
        if not settled[setting] and "," in example:
            notice = f"In {name}, the comma of {example} was read as marking thousands. If it is not, set decimal_mark."
    if found["blank"]:
        notice = f"{notice} In {name}, values such as {found['blank']!r} were read as empty.".strip()
    return (
        _as_number(name, cell, found, reading, notice)
        if reading.kind == "number"
        else _as_other(cell, found, reading, notice)
    )


def _usual_mark(example: str, delimiter: str) -> str | None:
    """Where a comma marks decimals, files are saved with semicolons."""
    return "." if delimiter == "," or (delimiter != ";" and "," not in example) else None


def _as_number(name: str, cell: str, found: Survey, reading: Reading, notice: str) -> Decision:
    digits, decimals = found[f"{reading.name}_digits"], found[f"{reading.name}_decimals"]
    units, text = sorted(filter(None, found["currencies"])), trimmed(cell)
    if len(units) > 1 or (units == ["%"] and len(found["currencies"]) > 1):
        mixed = " and ".join(units if len(units) > 1 else ["%", "plain numbers"])
        return Decision(text, text, notice=f"{name} is kept as text, because it mixes {mixed}.")
    if digits > _MOST_DIGITS and not decimals:
        return Decision(text, text)  # So long a number is a code.
    if not decimals:
        kind, test = "BIGINT", f"try_cast({cell} AS BIGINT)::VARCHAR = {cell}"
    elif decimals <= _MOST_DECIMALS:
        room = _MOST_DIGITS if digits + decimals <= _MOST_DIGITS else 38
        pattern = rf"-?(?:0|[1-9]\d{{0,{room - decimals - 1}}})(?:\.\d{{1,{decimals}}})?"
        kind, test = f"DECIMAL({room}, {decimals})", f"regexp_full_match({cell}, '{pattern}')"
    else:
        kind, test = "DOUBLE", rf"regexp_full_match({cell}, '-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?')"
    is_plain = found["is_plain"] and found["is_tidy"] and reading.name == "point"
    comment = f"In {units[0].replace('%', 'percent')}" if units else ""
    return Decision(
        f"CAST({reading.parsed(text)} AS {kind})", _assuming(test, cell, kind) if is_plain else None, comment, notice
    )


def _as_other(cell: str, found: Survey, reading: Reading, notice: str) -> Decision:
    kinds = {"truth": "BOOLEAN", "zoned": "TIMESTAMPTZ"}
    kind = kinds.get(reading.name) or ("TIMESTAMP" if found[f"{reading.name}_has_time"] else "DATE")
    tests = {
        "BOOLEAN": f"lower({cell}) IN ('true', 'false')",
        "DATE": f"{cell} LIKE '____-__-__'",
        "TIMESTAMP": f"{cell} LIKE '____-__-_____:__:__'",
        "TIMESTAMPTZ": f"{cell} LIKE '____-__-_____:__:__%' AND ({cell} LIKE '%Z' OR {cell} LIKE '%+%')",
    }
    is_plain = found["is_tidy"] and (found["is_plain"] or kind == "BOOLEAN")
    assumption = _assuming(tests[kind], cell, kind) if is_plain else None
    return Decision(f"CAST({reading.parsed(trimmed(cell))} AS {kind})", assumption, notice=notice)


def _assuming(test: str, cell: str, kind: str) -> str:
    return f"CASE WHEN {test} THEN CAST({cell} AS {kind}) WHEN {cell} IS NOT NULL THEN error('unlike the rest') END"
