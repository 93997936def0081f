"""A MySQL or MariaDB database. Every statement runs in a read-only transaction that is rolled back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import DictCursor, SSCursor

from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table
from recall.drivers.deadlines import GRACE_SECONDS, deadline
from recall.drivers.pool import Pool
from recall.sources.catalogs import fingerprint_of
from recall.sources.faults import matched_fault, query_fault, timed_out
from recall.sources.limits import CATALOG_LIMITS, check_cost, cost_of, first_rows, sample_sql
from recall.sources.mysql_catalog import read_catalog, to_schema
from recall.sources.mysql_tls import TLS_OPTIONS, tls_arguments, tls_mode
from recall.sources.urls import ServerUrl, UrlContext
from recall.sql.dialects.mysql import DIALECT

Connection = pymysql.connections.Connection

_OPTIONS = (*TLS_OPTIONS, "charset", "unix_socket", "socket")
# The other modes change how quotes, backslashes or names are read, and the guard must read them as the server does.
_HARMLESS_MODES = ("ONLY_FULL_GROUP_BY", "PIPES_AS_CONCAT", "NO_UNSIGNED_SUBTRACTION")
_TYPE_NAMES = {
    **dict.fromkeys(
        (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG), "integer"
    ),
    **dict.fromkeys((FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL), "decimal"),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), "double"),
    **dict.fromkeys((FIELD_TYPE.TIMESTAMP, FIELD_TYPE.DATETIME), "datetime"),
    FIELD_TYPE.BIT: "integer",
    FIELD_TYPE.DATE: "date",
    FIELD_TYPE.TIME: "time",
    FIELD_TYPE.YEAR: "year",
}
_BINARY_FLAG = 128
_TIMEOUTS, _LOST = (1969, 3024), (0, 1053, 1927, 2003, 2006, 2013)
_MAY_NOT_EXPLAIN = (1142, 1345)
"""EXPLAIN of a view needs SHOW VIEW, and SELECT on the tables under it."""
_NAMING_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    ("Unknown column '(?P<name>[^']+)", "unknown_column"),
    (r"Table '(?:\w+\.)?(?P<name>[^']+)' doesn't exist", "unknown_table"),
)
_FAULTS: dict[int, ErrorCode] = {
    1052: "ambiguous_column",
    **dict.fromkeys((1305, 1582, 1630), "unknown_function"),
    **dict.fromkeys((1055, 1064, 1111, 1140, 1248), "syntax_error"),
    **dict.fromkeys((1142, 1143, 1370), "permission_denied"),
    **dict.fromkeys((1267, 1292, 1525, 4078), "type_mismatch"),
    1792: "refused",
}


def from_url(url: str, context: UrlContext) -> tuple["MySQLSource", str]:
    return (source := MySQLSource(url)), str(source.url)


class MySQLSource:
    def __init__(self, url: str) -> None:
        self.url = ServerUrl.parse(url, "mysql", 3306, _OPTIONS)
        tls_mode(self.url.options)  # A misspelt mode is refused before anything is sent.
        self._pool: Pool[Connection] = Pool()
        self._schema: Schema | None = None

    def schema(self) -> Schema:
        with self._transaction(CATALOG_LIMITS, Cancellation()) as connection:
            catalog = read_catalog(connection, next(iter(self.url.path), ""))
            fingerprint = fingerprint_of(catalog)
            if self._schema is None or self._schema.fingerprint != fingerprint:
                schema = to_schema(catalog, fingerprint)
                self._schema = replace(schema, warnings=(*schema.warnings, *self.url.warnings))
            return self._schema

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        with self._transaction(limits, Cancellation()) as connection, connection.cursor() as cursor:
            cursor.execute(sample_sql(table, columns, limits, DIALECT))
            return list(cursor.fetchall())

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        with self._transaction(limits, cancellation) as connection:
            cost = _cost(connection, query)
            check_cost(cost, limits)
            cursor = connection.cursor(SSCursor)
            cursor.execute(query.executable)
            described, is_whole = cursor.description or (), False
            try:
                rows = _with_bits_as_numbers(first_rows(cursor, limits), cursor)
                is_whole = len(rows) <= limits.rows
            finally:
                if not is_whole:
                    self._interrupt(connection)  # Closing the cursor reads whatever the server still sends.
                with suppress(pymysql.OperationalError):
                    cursor.close()
            cancellation.check()
        columns, types = [each[0] for each in described], [_TYPE_NAMES.get(each[1], "text") for each in described]
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, limits: Limits, cancellation: Cancellation) -> Iterator[Connection]:
        with self._pool.slot(limits.seconds, limits.priority):
            connection = self._begin(limits)
            try:
                # PyMySQL has no public way to its socket.
                watched = deadline(vars(connection)["_sock"].fileno(), limits.seconds + GRACE_SECONDS)
                with watched, cancellation.calling(lambda: self._interrupt(connection)):
                    yield connection
            except pymysql.Error as error:
                cancellation.check()
                # Not chained: the driver's error quotes values and the masking key.
                raise self._translate(error, limits) from None
            finally:
                with suppress(pymysql.Error):
                    connection.rollback()
                    self._pool.give_back(connection)

    def _begin(self, limits: Limits) -> Connection:
        while True:
            is_new = (connection := self._pool.take()) is None
            try:
                connection = connection or self._connect()
                limit = f"max_execution_time = {max(1, round(limits.seconds * 1000))}"
                limit = f"max_statement_time = {limits.seconds:f}" if _is_mariadb(connection) else limit
                with connection.cursor() as cursor:
                    cursor.execute(f"SET {limit}")
                    _use_zone(cursor, limits.time_zone)
                    cursor.execute("START TRANSACTION READ ONLY")
            except (pymysql.Error, OSError, RuntimeError) as error:
                # An idle connection may have outlived its server, so only a new one's failure counts.
                if is_new:
                    raise self.url.unreachable(str(error.args[-1])) from None
            else:
                return connection

    def _connect(self) -> Connection:
        url = self.url
        connection = pymysql.connect(
            host=url.host,
            port=url.port,
            user=url.user or None,
            password=url.password.encode(),
            database=next(iter(url.path), None),
            autocommit=True,
            charset="utf8mb4",
            unix_socket=url.options.get("unix_socket", url.options.get("socket")),
            **tls_arguments(url.options),
        )
        with connection.cursor() as cursor:
            cursor.execute("SELECT @@sql_mode")
            modes = ",".join(mode for mode in cursor.fetchall()[0][0].split(",") if mode in _HARMLESS_MODES)
            # Left alone, these two limits cut a result short with no error.
            depth = "max_recursive_iterations" if _is_mariadb(connection) else "cte_max_recursion_depth"
            cursor.execute(f"SET sql_mode = '{modes}', {depth} = 4294967295, group_concat_max_len = 100000000")
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
        return connection

    def _interrupt(self, connection: Connection) -> None:
        with suppress(pymysql.Error, OSError), closing(self._connect()) as other:  # The timeout still ends the query.
            other.cursor().execute(f"KILL QUERY {connection.thread_id()}")

    def _translate(self, error: pymysql.Error, limits: Limits) -> RecallError:
        number, message = error.args[0], str(error.args[-1])
        if number in _TIMEOUTS:
            return timed_out(limits)
        if number in _LOST:
            return self.url.unreachable(message or "the connection was lost")
        return query_fault(_FAULTS[number], message) if number in _FAULTS else matched_fault(message, _NAMING_FAULTS)


def _is_mariadb(connection: Connection) -> bool:
    return "MariaDB" in connection.get_server_info()


def _with_bits_as_numbers(rows: list[Row], cursor: Any) -> list[Row]:
    """A stored BIT comes as its bytes, but one that is computed comes as digits. Only the field's flags tell which."""
    fields = cursor._result.fields
    if not any(field.type_code == FIELD_TYPE.BIT for field in fields):
        return rows

    def number(cell: Any, field: Any) -> Any:
        if field.type_code != FIELD_TYPE.BIT or cell is None:
            return cell
        return int(cell) if field.flags & _BINARY_FLAG and cell.isdigit() else int.from_bytes(cell)

    return [tuple(map(number, row, fields)) for row in rows]


def _cost(connection: Connection, query: CheckedQuery) -> float:
    """Rows visited. A SELECT's tables multiply, but a join with a condition is taken to keep its size."""
    with connection.cursor(DictCursor) as cursor:
        # MySQL 9 gives a tree unless it is asked for a table, and MariaDB has no other form.
        try:
            cursor.execute(f"EXPLAIN {'' if _is_mariadb(connection) else 'FORMAT=TRADITIONAL '}{query.executable}")
        except pymysql.Error as error:
            if error.args[0] not in _MAY_NOT_EXPLAIN:
                raise
            return 0  # The timeout still holds, and the query itself fails if the login may not run it.
        steps = cursor.fetchall()
    loops: dict[object, float] = defaultdict(lambda: 1)
    visited = 0.0
    for step in steps:
        rows, remarks = max(float(step.get("rows") or 1), 1), step.get("Extra") or ""
        before, is_keyed = loops[step["id"]], "Using where" in remarks and "join buffer" in remarks
        visited += before + rows if is_keyed and "hash join" in remarks else before * rows
        loops[step["id"]] = max(before, rows) if is_keyed else before * rows
    return cost_of(visited, query)


def _use_zone(cursor: Any, zone: str) -> None:
    """A server whose zone tables were never loaded knows only offsets, and so gets today's."""
    if zone:
        offset = datetime.now(ZoneInfo(zone)).isoformat()[-6:]
        cursor.execute("SET time_zone = IF(CONVERT_TZ(NOW(), '+00:00', %s) IS NULL, %s, %s)", (zone, offset, zone))
