"""A PostgreSQL database. Every statement runs in a read-only transaction that is rolled back."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import psycopg
from psycopg.sql import Identifier, Literal

from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import TENANT_SETTING, Column, Schema, Table
from recall.drivers.deadlines import GRACE_SECONDS, Deadline, deadline
from recall.drivers.pool import Pool
from recall.drivers.postgres import Connection, PostgresAddress, borrowed
from recall.sources.faults import query_fault, timed_out
from recall.sources.limits import CATALOG_LIMITS, check_cost, first_rows, sample_sql, too_large
from recall.sources.postgres_catalog import read_fingerprint, read_schema
from recall.sources.postgres_isolation import Tenancy, isolated
from recall.sources.postgres_values import described_columns, exact_rows, load_values_exactly
from recall.sources.urls import UrlContext
from recall.sql.dialects.postgres import DIALECT

T = TypeVar("T")
_BEGIN = """BEGIN READ ONLY; SET LOCAL statement_timeout = {milliseconds};
    SET LOCAL extra_float_digits = 3; SET LOCAL cursor_tuple_fraction = 1; SET LOCAL jit = off"""
# The guard reads strings as the standard does, and the value loaders expect these output styles.
_STYLES = {"standard_conforming_strings": "on", "DateStyle": "ISO", "IntervalStyle": "postgres"}
# A replica's snapshot does not list the transactions in progress, and so may stay the same when one commits.
_MOMENT = """SELECT txid_current_snapshot()::text, extract(epoch FROM pg_postmaster_start_time()),
    CASE WHEN pg_is_in_recovery() THEN clock_timestamp()::text END"""
# The driver takes in a whole FETCH at once, so the server adds up the rows' bytes, and fails before it sends too many.
_MEASURED = """SELECT *, CASE WHEN sum(pg_column_size(recall_rows.*)) OVER so_far <= {most}
    THEN 0 ELSE ('{marker}' || count(*) OVER so_far)::bigint END
    FROM ({query}
    ) AS recall_rows WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)"""
_TOO_LARGE = "recall: too large at row "
# In a read-only transaction, these come only from a replica that must replay the primary's changes.
_CONFLICTS = ("40001", "40P01")
_STARTING_SECONDS = 5
_PAUSES_AFTER_CONFLICT = (0.1, 0.5, 1)

_FAULTS: dict[str, ErrorCode] = {
    "42703": "unknown_column",
    "42P01": "unknown_table",
    "42702": "ambiguous_column",
    "42883": "unknown_function",
    "42601": "syntax_error",
    "42803": "syntax_error",
    "42501": "permission_denied",
    "25006": "refused",
    **dict.fromkeys(("42804", "42846", "42725", "22P02", "22007", "22008"), "type_mismatch"),
}


class _ConflictError(RecallError):
    """The query was stopped through no fault of its own."""


def from_url(url: str, context: UrlContext) -> tuple["PostgresSource", str]:
    return PostgresSource(address := PostgresAddress.parse(url, context.environment)), str(address)


class PostgresSource:
    def __init__(
        self, address: PostgresAddress, tenancy: Tenancy | None = None, pool: Pool[Connection] | None = None
    ) -> None:
        self.address = address
        self._tenancy = tenancy
        self._pool = pool or Pool()
        self._seen: tuple[object, Schema] | None = None

    def for_tenant(self, tenancy: Tenancy) -> "PostgresSource":
        """On the same connections. The tenant is set in each transaction, and ends with it."""
        return PostgresSource(self.address, tenancy, self._pool)

    def schema(self) -> Schema:
        # While no transaction has ended anywhere on the server, the catalog cannot have changed.
        with self._connection(lambda _: _MOMENT, CATALOG_LIMITS) as (_, rows):
            moment = rows.fetchone()
        if self._seen and self._seen[0] == moment:
            return self._seen[1]
        with self._transaction(CATALOG_LIMITS, Cancellation()) as connection:
            fingerprint, schema = read_fingerprint(connection), self._seen[1] if self._seen else None
            if schema is None or schema.fingerprint != fingerprint:
                schema = read_schema(connection, fingerprint)
                schema = isolated(schema, connection, self._tenancy) if self._tenancy else schema
                schema = replace(schema, warnings=(*schema.warnings, *self.address.warnings))
                self._check_search_path(schema)
        self._seen = moment, schema
        return schema

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        def read() -> list[Row]:
            with self._transaction(limits, Cancellation()) as connection:
                return connection.execute(sample_sql(table, columns, limits, DIALECT)).fetchall()

        return _retried(read)

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        return _retried(lambda: self._run(query, limits, cancellation))

    def close(self) -> None:
        self._pool.close()

    def _check_search_path(self, schema: Schema) -> None:
        if self.address.search_path and not schema.search_path:
            message = (
                f"The URL's schema {self.address.search_path} is not in the database, or the login may not use it."
            )
            raise RecallError("bad_database", message, "Check its spelling, or take the option out of the URL.")

    def _run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        # Asking for binary rows uses the protocol that refuses a second statement.
        with self._transaction(limits, cancellation) as connection:
            plans = connection.execute(f"EXPLAIN (FORMAT JSON) {query.executable}", binary=True).fetchall()
            cost = float(plans[0][0][0]["Plan"]["Total Cost"])
            check_cost(cost, limits)
            # That it is one statement is now known, so these two can go in one round trip. The rollback cannot go with
            # them, since the driver reads the rows by the transaction's date style.
            measured = _MEASURED.format(query=query.executable, most=limits.result_bytes, marker=_TOO_LARGE)
            declare = f"DECLARE recall NO SCROLL CURSOR FOR {measured}"
            cancellation.check()
            cursor = connection.execute(f"{declare}\n; FETCH {limits.rows + 1} FROM recall").set_result(1)
            columns, types = (each[:-1] for each in described_columns(cursor))
            rows = first_rows((row[:-1] for row in exact_rows(cursor)), limits)
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)

    @contextmanager
    def _transaction(self, limits: Limits, cancellation: Cancellation) -> Iterator[Connection]:
        begin = _BEGIN.format(milliseconds=max(1, round(limits.seconds * 1000)))
        if limits.time_zone:
            begin += f"; SET LOCAL TimeZone = {Literal(limits.time_zone).as_string()}"
        if schemas := self.address.search_path:
            names = (Identifier(name.strip().strip('"')).as_string() for name in schemas.split(","))
            begin += f"; SET LOCAL search_path = {', '.join(names)}"
        if self._tenancy and self._tenancy.id is not None:
            begin += f"; SET LOCAL {TENANT_SETTING} = {Literal(self._tenancy.id).as_string()}"
        with self._connection(lambda connection: begin + _restyling(connection), limits) as (connection, _):
            try:
                with (
                    deadline(connection.fileno(), limits.seconds + GRACE_SECONDS) as watched,
                    cancellation.calling(lambda: _cancel(connection, watched)),
                ):
                    yield connection
            except psycopg.Error as error:
                cancellation.check()
                if watched.has_passed:
                    raise timed_out(limits) from None
                # Not chained: the driver's error quotes values and the masking key.
                raise self._translate(error, connection, limits) from None

    @contextmanager
    def _connection(
        self, first: Callable[[Connection], str], limits: Limits
    ) -> Iterator[tuple[Connection, psycopg.Cursor[Any]]]:
        """One on which this statement has run."""

        def start(connection: Connection) -> psycopg.Cursor[Any]:
            with deadline(connection.fileno(), _STARTING_SECONDS):
                return connection.execute(first(connection))

        try:
            with self._pool.slot(limits.seconds, limits.priority), borrowed(self._pool, self._connect, start) as lent:
                yield lent
        except psycopg.Error as error:
            raise self.address.unreachable(error) from None

    def _connect(self) -> Connection:
        load_values_exactly(connection := self.address.connect())
        return connection

    def _translate(self, error: psycopg.Error, connection: Connection, limits: Limits) -> RecallError:
        if error.sqlstate in _CONFLICTS:
            message = f"The replica {self.address} kept stopping the query, to replay changes from its primary."
            hint = "Try again, or raise max_standby_streaming_delay or turn on hot_standby_feedback on the replica."
            return _ConflictError("connection_failed", message, hint)
        if isinstance(error, psycopg.errors.QueryCanceled):
            return timed_out(limits)
        if connection.broken:
            return self.address.unreachable(error)
        message = error.diag.message_primary or str(error)
        if _TOO_LARGE in message:
            return too_large(limits)
        code = _FAULTS.get(error.sqlstate or "", "query_failed")
        if message.startswith("operator does not exist"):
            code = "type_mismatch"
        named = re.match(r"(?:column|relation) (.+?) (?:does not exist|specified in)", message)
        name = named[1].replace('"', "") if named and code in ("unknown_column", "unknown_table") else ""
        return query_fault(code, message, name=name, hint=error.diag.message_hint or "")


def _retried(read: Callable[[], T]) -> T:
    for pause in _PAUSES_AFTER_CONFLICT:
        with suppress(_ConflictError):
            return read()
        time.sleep(pause)
    return read()


def _restyling(connection: Connection) -> str:
    """The server reports these settings, through a pooler too, and they are nearly always right as they stand."""
    reported = connection.info.parameter_status
    wrong = (name for name, style in _STYLES.items() if (reported(name) or "").partition(",")[0] != style)
    return "".join(f"; SET LOCAL {name} = {_STYLES[name]}" for name in wrong)


def _cancel(connection: Connection, watched: Deadline) -> None:
    watched.hasten()
    with suppress(psycopg.Error):  # The deadline still ends the wait.
        connection.cancel_safe(timeout=2)
