"""Reads one file into typed tables."""

import gzip
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from recall.sources.duckdb import Connection, first_line
from recall.sources.files.delimited import delimited_as_it_is, delimited_tidied
from recall.sources.files.grids import Grid
from recall.sources.files.options import COMPRESSED, DELIMITED, JSON, WORKBOOKS, FileOptions, bad_data, check_size
from recall.sources.files.records import json_grids
from recall.sources.files.storing import store, without_rows
from recall.sources.files.totals import find_totals
from recall.sources.files.workbooks import sheets

# Tidying is the surer way, and below this size costs nothing.
LARGE_BYTES = 2_000_000
_CHUNK_BYTES = 1 << 24


@dataclass(frozen=True)
class Converted:
    """One of a file's tables."""

    stored_as: str
    sheet: str
    notices: Sequence[str]
    comments: Mapping[str, str] = field(default_factory=dict)


def convert(connection: Connection, path: Path, options: FileOptions, scratch: Path) -> list[Converted]:
    """`scratch` is a free name in a folder that is deleted afterwards. Raises `bad_database`."""
    if path.suffix.lower() == COMPRESSED:
        path = _unpacked(path, scratch.parent)
    suffix = path.suffix.lower()
    try:
        if suffix not in DELIMITED:
            is_workbook = suffix in WORKBOOKS
            grids = sheets(path, options, scratch) if is_workbook else json_grids(connection, path, options, scratch)
            return [
                _table(connection, grid, f"t{number}", name, options, may_have_totals=is_workbook)
                for number, (name, grid) in enumerate(grids)
            ]
        if path.stat().st_size > LARGE_BYTES and (grid := delimited_as_it_is(path, options)):
            with suppress(duckdb.InvalidInputException):  # Further in, it is not as tidy as its start.
                return [_table(connection, grid, "t0", "", options)]
        return [_table(connection, delimited_tidied(path, options, scratch), "t0", "", options)]
    except duckdb.Error as error:
        problem = first_line(error).replace(str(scratch), path.name).partition(": ")[2]
        is_disk = isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException | duckdb.TransactionException)
        hint = "Check that the cache's disk has room." if is_disk else "Check that the file is whole."
        raise bad_data(path, problem, hint) from error


def _table(
    connection: Connection, grid: Grid, table: str, sheet: str, options: FileOptions, *, may_have_totals: bool = True
) -> Converted:
    decisions, notices = store(connection, grid, table, options), list(grid.notices)
    if may_have_totals:
        totals = find_totals(connection, table)
        notices += totals.notices
        if totals.rows:
            # Stored again, since a total's label may have made text of a column of numbers or dates.
            decisions = store(connection, without_rows(grid, totals.rows), table, options)
    notices += [notice for decision in decisions.values() for notice in decision.notices]
    return Converted(table, sheet, notices, {name: each.comment for name, each in decisions.items() if each.comment})


def _unpacked(path: Path, folder: Path) -> Path:
    target = folder / path.stem
    if target.suffix.lower() not in (*DELIMITED, *JSON):
        raise bad_data(path, "only delimited text and JSON are read compressed", "Unpack it first.")
    try:
        with gzip.open(path) as packed, target.open("wb") as file:
            while chunk := packed.read(_CHUNK_BYTES):
                file.write(chunk)
                file.flush()
                check_size(target)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise bad_data(path, f"it cannot be unpacked ({error})", "Check that the file is whole.") from error
    return target
