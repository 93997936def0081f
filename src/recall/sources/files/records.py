"""A JSON file's lists of records as grids."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb.sqltypes import DuckDBPyType

from recall.core.dialect import quote_name, quoted
from recall.core.errors import RecallError
from recall.core.text import encoding_notices
from recall.sources.duckdb import Connection, literal_path
from recall.sources.files.frames import Unfolded, unfold
from recall.sources.files.grids import Grid
from recall.sources.files.opening import encoding_of, open_text
from recall.sources.files.options import MAX_COLUMNS, MAX_LINE_BYTES, FileOptions, bad_data

# Python takes about ten times a document's size in memory to parse it.
_MOST_PARSED_BYTES = 100 * 10**6
_NO_DATES = "dateformat = 'none %Y', timestampformat = 'none %Y'"
_NUMBER_TYPES = ("bigint", "ubigint", "hugeint", "double")
_LIST_OF_RECORDS = re.compile(rb'\s*\{[^{]*":\s*\[\s*\{')
_LIST_OF_ROWS = re.compile(rb"\s*(?P<list>\[\s*)?\[\s*[^\s{\[]")
_FILLED = re.compile(r"\S")

_Field = tuple[str, str, DuckDBPyType]
"""SQL for its value, its name with those of the objects around it, and its type."""


def json_grids(connection: Connection, path: Path, options: FileOptions, scratch: Path) -> Iterator[tuple[str, Grid]]:
    """A list of records, or one on each line; or an object that holds such lists, each of which is a table."""
    source, encoding = path, encoding_of(path, options, thoroughly=True)
    notices = encoding_notices(encoding, options.encoding)
    if encoding != "utf-8":
        with open_text(path, encoding) as text, (source := scratch).open("w", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(text, copy)
    if (ends := _ends(source)).startswith(b"[") and ends != b"[]":
        raise bad_data(path, "its JSON list is never closed", "Check that the file is whole.")
    is_document = ends.startswith(b"{") and path.suffix.lower() == ".json"
    if (unfolded := _unfolded(source, is_document=is_document, options=options)) is not None:
        notices += unfolded.notices
        is_document, source = isinstance(unfolded.records, dict), scratch
        lines = [unfolded.records] if is_document else unfolded.records
        with scratch.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(each)}\n" for each in lines)
    count = _load(connection, path, source, is_document=is_document)
    fields = _fields(connection, "records")
    if not is_document or count > 1:
        yield "", _flattened(path, "records", fields, notices)
    elif lists := [(value, name) for value, name, kind in fields if _holds_records(kind)]:
        if others := [name for _, name, kind in fields if not _holds_records(kind)]:
            notices.append(f"Beside its records the file has {json.dumps(others[:10])}, which are left out.")
        for value, name in lists:
            records = f"(SELECT unnest(record) FROM (SELECT unnest({value}) AS record FROM records AS r))"
            yield name if len(lists) > 1 else "", _flattened(path, records, _fields(connection, records), notices)
    else:
        notices.append("It is one object with no list of records in it, and was read as one row.")
        yield "", _flattened(path, "records", fields, notices)


def _ends(path: Path) -> bytes:
    """Its first and last characters."""
    with path.open("rb") as file:
        start = file.read(1000).lstrip()[:1]
        file.seek(max(path.stat().st_size - 1000, 0))
        return start + file.read().rstrip()[-1:]


def _unfolded(source: Path, *, is_document: bool, options: FileOptions) -> Unfolded | None:
    """None if DuckDB can read it as it is."""
    with source.open("rb") as file:
        start = file.read(4000)
    has_rows = _LIST_OF_ROWS.match(start)
    is_plain = _LIST_OF_RECORDS.match(start) and not re.search(rb'":\s*\[\s*\[', start)
    if source.stat().st_size > _MOST_PARSED_BYTES or not (has_rows or is_document) or is_plain:
        return None
    text = source.read_bytes()
    if has_rows and not has_rows["list"]:
        text = b"[%b]" % b",".join(line for line in text.splitlines() if line.strip())
    try:
        return unfold(json.loads(text), options)
    except (ValueError, RecursionError):  # It may have an object on each line. If it is broken, loading says where.
        return None


def _load(connection: Connection, path: Path, source: Path, *, is_document: bool) -> int:
    """Fills the table `records`, and counts them."""
    largest = max(source.stat().st_size, MAX_LINE_BYTES) if is_document else MAX_LINE_BYTES
    options = (
        f"sample_size = -1, {_NO_DATES}, map_inference_threshold = -1, field_appearance_threshold = 0, "
        f"maximum_object_size = {largest + 1}, hive_partitioning = false"
    )
    try:
        connection.execute(f"CREATE TEMP TABLE records AS FROM read_json({quoted(literal_path(source))}, {options})")
    except duckdb.InvalidInputException as error:
        if fault := _syntax_fault(path, source):
            raise fault from error
        raise
    if not (count := connection.execute("SELECT count(*) FROM records").fetchall()[0][0]):
        raise bad_data(path, "it holds no records", "Give a list of objects, or one object on each line.")
    return int(count)


def _syntax_fault(path: Path, source: Path) -> RecallError | None:
    """DuckDB gives a count of bytes from the start of some record, which nobody can look up."""
    lines_before = 0
    with suppress(RecursionError, UnicodeDecodeError), source.open(encoding="utf-8") as file:
        try:
            if path.suffix.lower() != ".json":
                for line in file:
                    json.loads(line.rstrip() or "{}")
                    lines_before += 1
            elif source.stat().st_size <= _MOST_PARSED_BYTES:
                text, position, decoder = file.read(), 0, json.JSONDecoder()
                while start := _FILLED.search(text, position):
                    _, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            problem = f"its JSON is broken on line {lines_before + error.lineno}, column {error.colno} ({error.msg})"
            return bad_data(path, problem, "Look there for a comma, quote or bracket too many or too few.")
    return None


def _fields(connection: Connection, relation: str) -> list[_Field]:
    """An object inside a record gives one for each of its fields. Lists stay lists."""

    def inside(value: str, name: str, kind: DuckDBPyType) -> Iterator[_Field]:
        if kind.id != "struct":
            yield value, name, kind
            return
        for child, inner in kind.children:
            yield from inside(f"{value}.{quote_name(child)}", f"{name} {child}", inner)  # type: ignore[arg-type]

    described = connection.execute(f"SELECT * FROM {relation} LIMIT 0").description or []
    return [each for name, kind, *_ in described for each in inside(f"r.{quote_name(name)}", name, kind)]


def _holds_records(kind: DuckDBPyType) -> bool:
    return str(kind).startswith("STRUCT") and str(kind).endswith(")[]")


def _flattened(path: Path, relation: str, fields: list[_Field], notices: list[str]) -> Grid:
    if len(fields) > MAX_COLUMNS:
        raise bad_data(path, f"it has more than {MAX_COLUMNS:,} fields", "Give a list of objects with the same keys.")
    outputs, nested = [], set()
    for place, (value, _, kind) in enumerate(fields):
        if kind.id in ("list", "map"):
            nested.add(place)
            cell, is_number = value, "false"
        elif str(kind) == "JSON":  # Its values are of several types.
            cell, is_number = f"nullif({value} ->> '$', '')", f"lower(json_type({value})) IN {_NUMBER_TYPES}"
        else:
            cell, is_number = f"nullif(CAST({value} AS VARCHAR), '')", str(kind.id in _NUMBER_TYPES)
        outputs.append(f"{cell} AS c{place}, {is_number} AS n{place}")
    cells = f"(SELECT {', '.join(outputs)} FROM {relation} AS r)"
    return Grid(cells, [name for _, name, _ in fields], notices, is_typed=True, nested=frozenset(nested))
