"""Snowflake. It has no limit on bytes of its own, so a query's plan is held to the cap before the query runs."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from math import inf
from typing import Any

from snowflake.connector.constants import FIELD_ID_TO_NAME
from snowflake.connector.errors import Error, ProgrammingError

from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table
from recall.drivers.pool import Pool
from recall.sources.billed_catalog import BilledCatalog
from recall.sources.faults import matched_fault, query_fault, timed_out
from recall.sources.limits import CATALOG_LIMITS, WAREHOUSE_SAMPLE_SECONDS, first_rows, reserve_bytes, sample_sql
from recall.sources.snowflake_address import SnowflakeAddress
from recall.sources.snowflake_catalog import Listing, list_tables, read_schema
from recall.sources.urls import UrlContext
from recall.sql.dialects.snowflake import DIALECT

_NO_WAREHOUSE, _TIMED_OUT, _SYNTAX_ERROR = 606, 630, 1003
_ABOUT_THE_SESSION = range(390_000, 400_000)
_OPENS_A_QUERY = re.compile(r"[\s(]*(?:select|with)\b", re.IGNORECASE)
_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    (r"invalid identifier '(?P<name>[^']+)'", "unknown_column"),
    (r"(?:Object|Table) '(?:[^']*\.)?(?P<name>[^'.]+)' does not exist", "unknown_table"),
    ("ambiguous column name", "ambiguous_column"),
    (r"Unknown function|arguments for function|Invalid argument types for function '\w", "unknown_function"),
    ("Invalid argument types|is not recognized|Can ?not convert", "type_mismatch"),
    ("syntax error|is not a valid group by expression", "syntax_error"),
    ("Insufficient privileges", "permission_denied"),
)


def from_url(url: str, context: UrlContext) -> tuple["SnowflakeSource", str]:
    return SnowflakeSource(address := SnowflakeAddress.parse(url, context.environment)), address.name


class SnowflakeSource:
    def __init__(self, address: SnowflakeAddress) -> None:
        self._address = address
        self._pool: Pool[Any] = Pool()
        self._catalog = BilledCatalog(self._list_tables, self._read_catalog, self._column_names)

    def schema(self) -> Schema:
        return self._catalog.schema()

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        sql = sample_sql(table, columns, limits, DIALECT)
        limits = replace(limits, seconds=WAREHOUSE_SAMPLE_SECONDS)
        with self._cursor(limits, Cancellation()) as cursor:
            if table.kind != "table":
                self._check_plan(cursor, sql, limits)
            return list(_execute(cursor, sql, limits).fetchall())

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        # It has no read-only mode, but nothing that opens in this way and stands alone can write.
        if not _OPENS_A_QUERY.match(query.executable):
            raise query_fault("refused", "it does more than read")
        self._catalog.confirm(query)
        with self._cursor(limits, cancellation) as cursor:
            scanned = None if _is_a_peek(query, limits) else self._check_plan(cursor, query.executable, limits)
            cancellation.check()
            rows = first_rows(_execute(cursor, query.executable, limits), limits)
            columns = [each.name for each in cursor.description]
            types = [FIELD_ID_TO_NAME[each.type_code] for each in cursor.description]
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, 0, bytes_scanned=scanned)

    def close(self) -> None:
        with suppress(Error):
            self._pool.close()

    def _check_plan(self, cursor: Any, sql: str, limits: Limits) -> int | None:
        """The most bytes that the query can read. Planning needs no running warehouse."""
        try:
            ((plan,),) = _execute(cursor, f"EXPLAIN USING JSON {sql}", limits).fetchall()
        except ProgrammingError as error:
            if error.errno != _SYNTAX_ERROR:
                raise
            return None  # The query will fail in the same way, and then with the right position.
        estimate = int(json.loads(plan).get("GlobalStats", {}).get("bytesAssigned", 0))
        reserve_bytes(self, estimate, limits)
        return estimate

    def _list_tables(self) -> Listing:
        with self._cursor(CATALOG_LIMITS, Cancellation()) as cursor:
            database, home = cursor.connection.database, cursor.connection.schema
        if not database:
            message = f"{self._address.name} has no database that its role may use."
            raise RecallError("connection_failed", message, "Check the database's name, and the role's grants.")
        return list_tables(database, home or "PUBLIC", self._fetch)

    def _read_catalog(self, listing: Listing) -> Schema:
        return replace(read_schema(listing, self._fetch), warnings=self._address.warnings)

    def _column_names(self, table: Table) -> list[str]:
        kind = "VIEW" if "view" in table.kind else "TABLE"
        return [row["column_name"] for row in self._fetch(f"SHOW COLUMNS IN {kind} {table.qualified_name(DIALECT)}")]

    def _fetch(self, sql: str) -> list[Mapping[str, Any]]:
        with self._cursor(CATALOG_LIMITS, Cancellation()) as cursor:
            rows = _execute(cursor, sql, CATALOG_LIMITS).fetchall()
            names = [each.name.lower() for each in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    @contextmanager
    def _cursor(self, limits: Limits, cancellation: Cancellation) -> Iterator[Any]:
        """Each query has a session to itself, so that cancelling the session's queries stops no other."""
        has_ended, is_sound = threading.Event(), True

        def keep_cancelling() -> None:
            while not has_ended.wait(0.2):  # The query may not have reached the server yet.
                with suppress(Error), closing(connection.cursor()) as other:
                    other.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({connection.session_id})")

        with self._pool.slot(limits.seconds, limits.priority, stuck=limits.seconds):
            connection = self._pool.take() or self._address.connect()
            stop = threading.Thread(target=keep_cancelling, daemon=True).start
            try:
                with closing(connection.cursor()) as cursor, cancellation.calling(stop):
                    yield cursor
            except Error as error:
                cancellation.check()
                fault = self._translate(error, limits)
                is_sound = fault.code != "connection_failed"
                raise fault from None
            finally:
                has_ended.set()
                with suppress(Error):
                    self._pool.give_back(connection) if is_sound and not cancellation.requested else connection.close()

    def _translate(self, error: Error, limits: Limits) -> RecallError:
        if error.errno == _TIMED_OUT:
            return timed_out(limits)
        if error.errno == _NO_WAREHOUSE:
            hint = "Add ?warehouse=NAME to the URL, and check that the role may use it."
            return RecallError("connection_failed", f"{self._address.name} has no warehouse to run queries in.", hint)
        if not isinstance(error, ProgrammingError) or error.errno in _ABOUT_THE_SESSION:
            return self._address.unreachable(error)
        return matched_fault(" ".join(str(error.raw_msg).split())[:500], _FAULTS)


def _is_a_peek(query: CheckedQuery, limits: Limits) -> bool:
    """The plan counts a whole table, even where a small LIMIT ends its reading at once."""
    is_short = (query.stops_after or inf) <= limits.rows + 1 and not query.combines_rows
    return is_short and [table.kind for _, table in query.tables] == ["table"]


def _execute(cursor: Any, sql: str, limits: Limits) -> Any:
    zone = {"TIMEZONE": limits.time_zone} if limits.time_zone else {}
    return cursor.execute(sql, num_statements=1, timeout=max(limits.seconds, 1), statement_parameters=zone)
