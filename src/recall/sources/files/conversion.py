"""Reads one file into typed tables."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from recall.core.schema import quote_name, quoted
from recall.sources.duckdb import Connection, first_line, literal_path
from recall.sources.files.columns import decide, survey
from recall.sources.files.encodings import encoding_of, open_text
from recall.sources.files.grids import Grid, delimited_as_it_is, delimited_tidied, sheets
from recall.sources.files.layout import names_from
from recall.sources.files.options import DELIMITED, MAX_COLUMNS, MAX_LINE_BYTES, WORKBOOKS, FileOptions, bad_data
from recall.sources.files.readings import trimmed

SAMPLED_ROWS = 5000
# Tidying is the surer way, and below this size costs nothing.
LARGE_BYTES = 2_000_000
_NO_DATES = "dateformat = 'none %Y', timestampformat = 'none %Y'"


@dataclass(frozen=True)
class Converted:
    """One of a file's tables."""

    stored_as: str
    sheet: str
    notices: Sequence[str]
    comments: Mapping[str, str] = field(default_factory=dict)


def convert(connection: Connection, path: Path, options: FileOptions, scratch: Path) -> list[Converted]:
    """Raises `bad_database`."""
    suffix = path.suffix.lower()
    try:
        if suffix in WORKBOOKS:
            found = enumerate(sheets(path, options.header_row, scratch))
            return [_store(connection, grid, f"t{number}", name, options) for number, (name, grid) in found]
        if suffix not in DELIMITED:
            found = enumerate(_json_grids(connection, path, scratch))
            return [_store(connection, grid, f"t{number}", name, options) for number, (name, grid) in found]
        if path.stat().st_size > LARGE_BYTES and (grid := delimited_as_it_is(path, options.header_row)):
            with suppress(duckdb.InvalidInputException):  # Further in, it is not as tidy as its start.
                return [_store(connection, grid, "t0", "", options)]
        return [_store(connection, delimited_tidied(path, options.header_row, scratch), "t0", "", options)]
    except duckdb.Error as error:
        problem = first_line(error).replace(str(scratch), path.name).partition(": ")[2]
        raise bad_data(path, problem, "Check that it is whole, and that the cache's disk has room.") from error


def _store(connection: Connection, grid: Grid, table: str, sheet: str, options: FileOptions) -> Converted:
    """A large file is read once, on the assumption that its start is typical. Every value is held to that."""
    names = names_from(grid.headers, "column")
    connection.execute(f"CREATE OR REPLACE TEMP TABLE head AS SELECT * FROM {grid.relation} LIMIT {SAMPLED_ROWS}")
    is_whole = connection.execute("SELECT count(*) FROM head").fetchall()[0][0] < SAMPLED_ROWS
    places = [place for place in range(len(names)) if place not in grid.nested]
    surveys, surveyed = survey(connection, "head", places), set(places if is_whole else ())
    for is_last_try in (False, True):
        decisions = decide(names, surveys, options, grid.delimiter)
        doubtful = {
            p
            for p in places
            if decisions[p].assumption is None or (is_last_try and decisions[p].assumption != decisions[p].expression)
        }
        surveys |= survey(connection, grid.relation, doubtful - surveyed)
        surveyed |= doubtful
        decisions = decide(names, surveys, options, grid.delimiter)
        typed = [
            f"c{place}" if place in grid.nested else (place not in surveyed and each.assumption) or each.expression
            for place, each in enumerate(decisions)
        ]
        # A column with neither a header nor a value is only a margin.
        kept = [bool(header.strip()) or place in surveys for place, header in enumerate(grid.headers)]
        outputs = ", ".join(
            f"{value} AS {quote_name(name)}" for value, name, is_kept in zip(typed, names, kept, strict=True) if is_kept
        )
        filled = " OR ".join(
            f"{f'c{p}' if p in grid.nested else trimmed(f'cells.c{p}')} IS NOT NULL" for p in range(len(names))
        )
        try:
            connection.execute(f"CREATE TABLE {table} AS SELECT {outputs} FROM {grid.relation} AS cells WHERE {filled}")
            break
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            if is_last_try or "CSV Error" in str(error):
                raise
    comments = {name: each.comment for name, each in zip(names, decisions, strict=True) if each.comment}
    return Converted(table, sheet, [*grid.notices, *(each.notice for each in decisions if each.notice)], comments)


def _json_grids(connection: Connection, path: Path, scratch: Path) -> Iterator[tuple[str, Grid]]:
    """A list of records, or one on each line; or an object that holds such lists, each of which is a table."""
    source = path
    if (encoding := encoding_of(path, thoroughly=True)) != "utf-8":
        with open_text(path, encoding) as text, (source := scratch).open("w", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(text, copy)
    options = f"sample_size = -1, {_NO_DATES}, map_inference_threshold = -1, field_appearance_threshold = 0"
    if (ends := _ends(source)).startswith(b"[") and ends != b"[]":
        raise bad_data(path, "its JSON list is never closed", "Check that the file is whole.")
    is_one_object = ends.startswith(b"{") and path.suffix.lower() == ".json"
    size = max(source.stat().st_size * is_one_object, MAX_LINE_BYTES)
    options += f", maximum_object_size = {size + 1}, hive_partitioning = false"
    connection.execute(f"CREATE TEMP TABLE records AS FROM read_json({quoted(literal_path(source))}, {options})")
    described = connection.execute("SELECT * FROM records LIMIT 0").description or []
    lists = [name for name, kind, *_ in described if str(kind).startswith("STRUCT") and str(kind).endswith("[]")]
    (count,) = connection.execute("SELECT count(*) FROM records").fetchall()[0]
    if not count:
        raise bad_data(path, "it holds no records", "Give a list of objects, or one object on each line.")
    if count > 1 or not lists:
        yield "", _flattened(connection, path, "records", [])
        return
    others = [name for name, *_ in described if name not in lists]
    notices = [f"Beside its records the file has {json.dumps(others[:10])}, which are left out."] * bool(others)
    for name in lists:
        records = f"(SELECT unnest(record) FROM (SELECT unnest({quote_name(name)}) AS record FROM records))"
        yield name if len(lists) > 1 else "", _flattened(connection, path, records, notices)


def _ends(path: Path) -> bytes:
    """Its first and last characters."""
    with path.open("rb") as file:
        start = file.read(1000).lstrip()[:1]
        file.seek(max(path.stat().st_size - 1000, 0))
        return start + file.read().rstrip()[-1:]


def _flattened(connection: Connection, path: Path, relation: str, notices: list[str]) -> Grid:
    """An object inside a record gives a column for each of its fields. Lists stay lists."""

    def fields(reference: str, header: str, kind: duckdb.sqltypes.DuckDBPyType) -> Iterator[tuple[str, str, bool]]:
        if kind.id == "struct":
            for name, inner in kind.children:
                yield from fields(f"{reference}.{quote_name(name)}", f"{header} {name}", inner)  # type: ignore[arg-type]
        elif kind.id in ("list", "map"):
            yield reference, header, True
        else:
            yield f"({reference} ->> '$')" if str(kind) == "JSON" else f"CAST({reference} AS VARCHAR)", header, False

    described = connection.execute(f"SELECT * FROM {relation} LIMIT 0").description or []
    found = [each for name, kind, *_ in described for each in fields(f"r.{quote_name(name)}", name, kind)]
    if len(found) > MAX_COLUMNS:
        raise bad_data(path, f"it has more than {MAX_COLUMNS:,} fields", "Give a list of objects with the same keys.")
    outputs = ", ".join(
        f"nullif({value}, '') AS c{p}" if not is_list else f"{value} AS c{p}"
        for p, (value, _, is_list) in enumerate(found)
    )
    nested = frozenset(place for place, (_, _, is_list) in enumerate(found) if is_list)
    return Grid(f"(SELECT {outputs} FROM {relation} AS r)", [header for _, header, _ in found], notices, nested=nested)
