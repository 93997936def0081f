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
from recall.sources.files.markup_tables import markup_grids
from recall.sources.files.opening import encoding_of, open_text
from recall.sources.files.options import COMPRESSED, DELIMITED, JSON, WORKBOOKS, FileOptions, bad_data, check_size
from recall.sources.files.records import json_grids
from recall.sources.files.storing import store, without_rows
from recall.sources.files.totals import find_totals
from recall.sources.files.workbooks import sheets

# Tidying is the surer way, and below this size costs nothing.
LARGE_BYTES = 2_000_000
_CHUNK_BYTES = 1 << 24
_WORKBOOK_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


@dataclass(frozen=True)
class Converted:
    """One of a file's tables."""

    stored_as: str
    sheet: str
    notices: Sequence[str]
    comments: Mapping[str, str] = field(default_factory=dict)
    examples: Sequence[Sequence[str]] = ()
    """Each value that the notices quote, after its column."""
    reads: Sequence[str] = ()
    """The files that are queried where they lie."""


def convert(connection: Connection, path: Path, options: FileOptions, scratch: Path) -> list[Converted]:
    """`scratch` is a free name in a folder that is deleted afterwards. Raises `bad_database`."""
    if path.suffix.lower() == COMPRESSED:
        path = _unpacked(path, scratch.parent)
    kind = _format_of(path, options)
    try:
        if kind != "delimited":
            if kind == "json":
                grids = json_grids(connection, path, options, scratch)
            else:
                grids = (sheets if kind == "workbook" else markup_grids)(path, options, scratch)
            return [
                _table(connection, grid, f"t{number}", name, options, may_have_totals=kind != "json")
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


def _format_of(path: Path, options: FileOptions) -> str:
    suffix = path.suffix.lower()
    if suffix != ".xls":
        return "workbook" if suffix in WORKBOOKS else "delimited" if suffix in DELIMITED else "json"
    # Web applications give that ending to text and HTML, since Excel opens both.
    with path.open("rb") as file:
        if file.read(4) in _WORKBOOK_SIGNATURES:
            return "workbook"
    with open_text(path, encoding_of(path, options, thoroughly=False), errors="replace") as text:
        start = text.read(1000).lstrip()
    return "markup" if start.startswith(("<", "MIME-Version:")) or "<table" in start.lower() else "delimited"


def _table(
    connection: Connection, grid: Grid, table: str, sheet: str, options: FileOptions, *, may_have_totals: bool = True
) -> Converted:
    decisions, notices = store(connection, grid, table, options), list(grid.notices)
    if may_have_totals and options.total_rows != "keep":
        totals = find_totals(connection, table)
        notices += totals.notices(options.total_rows)
        if rows := totals.left_out(options.total_rows):
            # Stored again, since a total's label may have made text of a column of numbers or dates.
            decisions = store(connection, without_rows(grid, rows), table, options)
    notices += [notice for decision in decisions.values() for notice in decision.notices]
    comments = {name: each.comment for name, each in decisions.items() if each.comment}
    examples = [(name, value) for name, each in decisions.items() for value in each.examples]
    return Converted(table, sheet, notices, comments, examples)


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
