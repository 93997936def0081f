"""DuckDB, shut off from every file, URL and extension but those that it was opened on."""

import json
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import duckdb

from recall.core.dialect import quoted
from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import MAX_QUERY_MEMORY, Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, ForeignKey, Schema, Table
from recall.drivers.pool import Slots
from recall.sources.catalogs import column_kind, enum_labels, file_version, fingerprint_of
from recall.sources.duckdb_growth import OUT_OF_MEMORY, allowance, limiting_macros
from recall.sources.faults import matched_fault, query_fault, timed_out
from recall.sources.limits import check_cost, cost_of, first_rows, out_of_memory, sample_sql
from recall.sources.shared_memory import within_memory
from recall.sql.dialects.duckdb import DIALECT
from recall.sql.keywords import spelled
from recall.sql.nested_types import declared_paths

Connection = duckdb.DuckDBPyConnection

_PAIRING_STEPS = ("CROSS_PRODUCT", "NESTED_LOOP_JOIN", "BLOCKWISE_NL_JOIN")
_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    (r'(?:Referenced column|does not have a column named) "(?P<name>[^"]+)"', "unknown_column"),
    (r"Table with name (?P<name>\S+) does not exist|Referenced table .* not found", "unknown_table"),
    ("Ambiguous reference", "ambiguous_column"),
    (r"No function matches .*'(?:[-+*/]|sum|avg)\(|^Conversion Error|Cannot (?:compare|mix) values", "type_mismatch"),
    ("No function matches|Function with name", "unknown_function"),
    ("^Parser Error|GROUP BY clause", "syntax_error"),
    ("^Permission Error|read-only", "refused"),
)


class Notices(NamedTuple):
    """Of a table that was read from a file. See `Table`."""

    texts: tuple[str, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()


class Opener(Protocol):
    """Where the tables come from."""

    def version(self) -> object:
        """Brings them up to date, and returns something that changes whenever they do."""

    def connect(self) -> AbstractContextManager[Connection]: ...

    def notices(self) -> Mapping[str, Notices]: ...

    def close(self) -> None: ...


def connect(spill: Path | None, database: str = ":memory:") -> Connection:
    """What does not fit within the memory limit goes to the folder `spill`, or fails."""
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    settings |= {"memory_limit": f"{MAX_QUERY_MEMORY}B", "temp_directory": str(spill or "")}
    connection = duckdb.connect(database, config=settings)
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def shut_off(connection: Connection, readable: Sequence[Path] = ()) -> None:
    paths = ", ".join(quoted(spelling) for path in readable for spelling in {str(path), literal_path(path)})
    connection.execute(
        f"SET allowed_paths = [{paths}]; SET allowed_configs = ['TimeZone', 'memory_limit'];"
        "SET enable_external_access = false; SET lock_configuration = true"
    )


def literal_path(path: Path) -> str:
    """DuckDB reads a path as a pattern."""
    return "".join(f"[{character}]" if character in "[*?" else character for character in str(path))


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


class DuckDBFile:
    """It is open only during a query, since a reader keeps every writer out."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def version(self) -> object:
        return file_version(self._path), file_version(self._path.with_name(f"{self._path.name}.wal"))

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with tempfile.TemporaryDirectory() as spill, closing(connect(Path(spill))) as connection:
            try:
                connection.execute(f"ATTACH {quoted(str(self._path))} AS opened (READ_ONLY, TYPE duckdb); USE opened")
            except duckdb.Error as error:
                if "lock" in str(error) or "already attached" in str(error):
                    hint = "Close the program that is writing to it, and try again."
                    raise RecallError("connection_failed", f"{self._path.name} is locked.", hint) from error
                message = f"{self._path} cannot be read as a DuckDB database: {first_line(error)}"
                raise RecallError("bad_database", message, "Check that the file is whole.") from error
            shut_off(connection)
            yield connection

    def notices(self) -> Mapping[str, Notices]:
        return {}

    def close(self) -> None:
        """Nothing stays open between calls."""


class DuckDBSource:
    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._slots = Slots()
        self._known: tuple[object, Schema] | None = None

    def schema(self) -> Schema:
        version = self._opener.version()
        if self._known is None or self._known[0] != version:
            with self._opener.connect() as connection:
                # Rows may have changed too, so the version is part of the fingerprint and the samples are taken again.
                fingerprint = fingerprint_of(version)
                self._known = version, _read_schema(connection, self._opener.notices(), fingerprint)
        return self._known[1]

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        with self._limited(limits, Cancellation()) as connection:
            return connection.execute(sample_sql(table, columns, limits, DIALECT)).fetchall()

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        with self._slots.slot(limits.seconds, limits.priority):
            if isinstance(self._opener, DuckDBFile):
                return within_memory(partial(self._run, query, limits, cancellation), limits)
            # Queries on data files run in one instance, and so share its limit.
            return self._run(query, limits, cancellation, limits.memory or MAX_QUERY_MEMORY)

    def _run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation, memory: int) -> Result:
        first = [f"SET memory_limit = '{memory}B'"] * (memory != MAX_QUERY_MEMORY)
        if macros := limiting_macros(query.executable):
            first += [*macros, allowance(memory, rows=1)]  # Planning works out whatever is constant.
        with self._limited(limits, cancellation, first) as connection:
            statements = connection.extract_statements(query.executable)
            # A PIVOT is of the type MULTI, since it first finds the values that become its columns.
            if [statement.type.name for statement in statements] not in (["SELECT"], ["MULTI"]):
                raise query_fault("refused", "it is not one SELECT")
            (plan,) = json.loads(connection.execute(f"EXPLAIN (FORMAT JSON) {query.executable}").fetchall()[0][1])[-1:]
            check_cost(cost := cost_of(visited := _rows(plan)[1], query), limits)
            if macros:
                connection.execute(allowance(memory, visited))
            cancellation.check()
            rows = first_rows(iter(connection.execute(query.executable).fetchone, None), limits)
            described = connection.description or ()
        columns, types = [column[0] for column in described], [str(column[1]).lower() for column in described]
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)

    def close(self) -> None:
        self._opener.close()

    @contextmanager
    def _limited(self, limits: Limits, cancellation: Cancellation, first: Sequence[str] = ()) -> Iterator[Connection]:
        with self._opener.connect() as connection:
            has_ended = threading.Event()

            def watch() -> None:
                # An interrupt between two statements is lost, so it is repeated.
                is_late = not has_ended.wait(limits.seconds)
                while is_late:
                    connection.interrupt()
                    is_late = not has_ended.wait(0.05)

            watcher = threading.Thread(target=watch, daemon=True)
            watcher.start()
            try:
                with cancellation.calling(connection.interrupt):
                    if limits.time_zone:
                        connection.execute(f"SET SESSION TimeZone = {quoted(limits.time_zone)}")
                    yield connection.execute("; ".join([*first, "BEGIN TRANSACTION READ ONLY"]))
            except duckdb.Error as error:
                cancellation.check()
                if OUT_OF_MEMORY in first_line(error):
                    raise out_of_memory() from None
                is_late = isinstance(error, duckdb.InterruptException) or "Interrupted" in first_line(error)
                # Not chained, and only its first line: the rest quotes the query with the masking key.
                raise (timed_out(limits) if is_late else matched_fault(first_line(error), _FAULTS)) from None
            finally:
                has_ended.set()
                watcher.join()


def _rows(step: Mapping[str, Any]) -> tuple[float, float]:
    """How many rows a step gives, and how many are visited to that end."""
    children = [_rows(child) for child in step.get("children", ())]
    sizes = [size for size, _ in children] or [1]
    paired = sizes[0] * sizes[-1] if step["name"].strip() in _PAIRING_STEPS else 0
    size = float(step.get("extra_info", {}).get("Estimated Cardinality") or paired or max(sizes))
    return size, max(size, paired) + sum(visited for _, visited in children)


def _read_schema(connection: Connection, notices: Mapping[str, Notices], fingerprint: str) -> Schema:
    def read(fields: str, function: str, condition: str = "NOT internal") -> list[Any]:
        chosen = f"database_name = current_database() AND {condition}"
        listing = f"SELECT schema_name, {fields} FROM system.main.{function}() WHERE {chosen}"
        return connection.execute(listing).fetchall()

    def sql_name(namespace: str, name: str) -> str:
        return ".".join(spelled(part, DIALECT) for part in [namespace] * (namespace != "main") + [name])

    columns: dict[tuple[str, str], list[Column]] = defaultdict(list)
    for namespace, table, _, name, declared, nullable, comment in sorted(
        read("table_name, column_index, column_name, data_type, is_nullable, coalesce(comment, '')", "duckdb_columns")
    ):
        labels, kind = enum_labels(declared), column_kind(declared)
        shown, paths = "ENUM" if labels else declared, declared_paths(declared, DIALECT)
        column = Column(name, sql_name("main", name), shown, kind, nullable, comment, labels, paths=paths)
        columns[namespace, table].append(column)
    fields = "table_name, constraint_type, constraint_column_names, referenced_table, referenced_column_names"
    keys = defaultdict(list)
    for namespace, table, kind, *key in read(fields, "duckdb_constraints", "true"):
        keys[namespace, table, kind].append(key)
    stored = read("table_name, coalesce(comment, ''), ''", "duckdb_tables")
    views = read(r"view_name, coalesce(comment, ''), regexp_extract(sql, '(?s) AS (.*)', 1)", "duckdb_views")
    tables = tuple(
        Table(
            namespace=namespace,
            name=name,
            sql_name=sql_name(namespace, name),
            kind="view" if definition and name not in notices else "table",
            columns=tuple(columns[namespace, name]),
            primary_key=next((tuple(own) for own, _, _ in keys[namespace, name, "PRIMARY KEY"]), ()),
            foreign_keys=tuple(
                ForeignKey(tuple(own), sql_name(namespace, target), tuple(theirs))
                for own, target, theirs in keys[namespace, name, "FOREIGN KEY"]
            ),
            comment=comment,
            definition="" if name in notices else definition,
            notices=notices.get(name, Notices()).texts,
            examples=notices.get(name, Notices()).examples,
        )
        for namespace, name, comment, definition in sorted([*stored, *views])
    )
    custom = frozenset(name.lower() for _, name in ([] if notices else read("function_name", "duckdb_functions")))
    return Schema(DIALECT, tables, ("main",), fingerprint, custom_functions=custom)
