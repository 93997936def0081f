"""A SQLite file, opened read-only."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import MAX_QUERY_MEMORY, Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table
from recall.drivers.pool import Pool, Slots
from recall.sources.catalogs import file_version, fingerprint_of
from recall.sources.faults import matched_fault, timed_out
from recall.sources.limits import check_cost, first_rows, out_of_memory, sample_sql
from recall.sources.shared_memory import within_memory
from recall.sources.sqlite_catalog import read_schema
from recall.sources.sqlite_cost import estimate_cost
from recall.sql.dialects.sqlite import DIALECT

_VALUES_AT_ONCE = 10
_STEPS_BETWEEN_CHECKS = 10_000
_TYPE_NAMES = {int: "integer", float: "real", str: "text", bytes: "blob"}
_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    (r"no such column: \"?(?P<name>[^\"]+)", "unknown_column"),
    (r"cannot join using column (?P<name>\S+)", "unknown_column"),
    (r"no such table: (?P<name>.+)", "unknown_table"),
    (r"ambiguous column name", "ambiguous_column"),
    (r"no such function|wrong number of arguments", "unknown_function"),
    (r"datatype mismatch", "type_mismatch"),
    (r"syntax error|incomplete input|unrecognized token", "syntax_error"),
    (r"not authorized|authorization denied|readonly database|one statement at a time", "refused"),
)


class SQLiteSource:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._schema: Schema | None = None
        self._version: object = None
        self._slots = Slots()
        # Opening a connection parses the whole catalog, so they are kept for as long as the file is untouched.
        self._pools: dict[object, Pool[sqlite3.Connection]] = {}

    def schema(self) -> Schema:
        with self._connect() as connection:
            version = file_version(self._path), connection.execute("PRAGMA schema_version").fetchall()
            if self._schema is None or version != self._version:
                definitions = connection.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()
                fingerprint = fingerprint_of(definitions)
                if self._schema is None or self._schema.fingerprint != fingerprint:
                    self._schema = read_schema(connection, fingerprint)
                self._version = version
            return self._schema

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        with self._connect() as connection, _limited(connection, limits, Cancellation()):
            return connection.execute(sample_sql(table, columns, limits, DIALECT)).fetchall()

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        with self._slots.slot(limits.seconds, limits.priority):
            return within_memory(partial(self._run, query, limits, cancellation), limits)

    def _run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation, memory: int) -> Result:
        with self._connect() as connection, _limited(connection, limits, cancellation):
            # SQLite limits only each value, and works on about as many at once as the query has expressions.
            longest = memory // (query.sql.count(",") + _VALUES_AT_ONCE)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(longest, 10**9))
            cost = estimate_cost(connection, query, self._path.stat().st_size)
            check_cost(cost, limits)
            cursor = connection.execute(query.executable)
            with closing(cursor):  # An unfinished statement would keep writers out.
                rows = first_rows(cursor, limits)
                columns = [description[0] for description in cursor.description]
        types = [_type_of([row[index] for row in rows]) for index in range(len(columns))]
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)

    def close(self) -> None:
        pools, self._pools = self._pools, {}
        for pool in pools.values():
            pool.close()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if (version := file_version(self._path)) not in self._pools:
            self.close()
        pool = self._pools.setdefault(version, Pool())
        try:
            connection = pool.take() or self._open()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            pool.give_back(connection) if pool is self._pools.get(version) else connection.close()
        except sqlite3.Error as error:
            raise self._translate(error) from error

    def _open(self) -> sqlite3.Connection:
        address = f"{self._path.absolute().as_uri()}?mode=ro"
        # A cached statement would escape the authorizer, and an EXPLAIN would outlive its indexes.
        connection = sqlite3.connect(address, uri=True, check_same_thread=False, cached_statements=0)
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA query_only = ON")
        connection.create_function("recall_md5", 1, _md5, deterministic=True)
        return connection

    def _translate(self, error: sqlite3.Error) -> RecallError:
        state = getattr(error, "sqlite_errorname", "")
        if state.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            hint = "Try again when the program that is writing to it has finished."
            return RecallError("connection_failed", f"{self._path.name} is locked.", hint)
        if state == "SQLITE_TOOBIG":
            return out_of_memory()
        if state.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
            hint = "Give a readable SQLite file, a postgresql:// URL, or `demo`."
            return RecallError("bad_database", f"{self._path} cannot be read as a SQLite database: {error}.", hint)
        return matched_fault(str(error), _FAULTS)


@contextmanager
def _limited(connection: sqlite3.Connection, limits: Limits, cancellation: Cancellation) -> Iterator[None]:
    deadline = time.monotonic() + limits.seconds
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(
        lambda: cancellation.requested or time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS
    )
    try:
        with cancellation.calling(connection.interrupt):
            yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        cancellation.check()
        raise timed_out(limits) from None
    finally:
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_QUERY_MEMORY // _VALUES_AT_ONCE)
        connection.set_authorizer(None)
        connection.set_progress_handler(None, 0)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    # A read-only connection can still attach or vacuum into another file. Full-text tables ask for data_version.
    is_setting = action == sqlite3.SQLITE_PRAGMA and subject != "data_version"
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH or is_setting else sqlite3.SQLITE_OK


def _md5(value: bytes | None) -> str | None:
    return None if value is None else hashlib.md5(value, usedforsecurity=False).hexdigest()


def _type_of(values: Sequence[object]) -> str:
    """A SQLite result has no declared types, only those of its values."""
    found = {_TYPE_NAMES[type(value)] for value in values if value is not None}
    return "real" if found == {"integer", "real"} else found.pop() if len(found) == 1 else "any"
