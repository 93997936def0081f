"""A Trino cluster. Every query runs there whole, and only its first rows are fetched."""

import json
import math
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import trino
from trino.exceptions import TrinoQueryError

from recall.core.dialect import quote_name, quoted
from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table
from recall.drivers.url_options import choice
from recall.sources.catalogs import column_kind, fingerprint_of
from recall.sources.faults import matched_fault, query_fault, timed_out
from recall.sources.limits import CATALOG_LIMITS, check_cost, cost_of, first_rows, sample_sql
from recall.sources.urls import ServerUrl, UrlContext
from recall.sql.dialects.trino import DIALECT
from recall.sql.keywords import spelled
from recall.sql.nested_types import declared_paths

_SYSTEM_CATALOGS = ("system", "jmx")
# A catalog that takes longer than this to list is kept for so many times as long as it took.
_SLOW_SECONDS, _KEPT_FOR = 3, 30
_WRITING_STEP = re.compile("Table(?:Writer|Commit|Delete|Update|Execute)|MergeWriter|Statistics")
_NAMING_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    ("Column '(?P<name>[^']+)' cannot be resolved", "unknown_column"),
    (r"Table '(?:[^']*\.)?(?P<name>[^'.]+)' does not exist", "unknown_table"),
    ("Unexpected parameters", "unknown_function"),
)
_FAULTS: dict[str, ErrorCode] = {
    "AMBIGUOUS_NAME": "ambiguous_column",
    "FUNCTION_NOT_FOUND": "unknown_function",
    "PERMISSION_DENIED": "permission_denied",
    **dict.fromkeys(("SYNTAX_ERROR", "EXPRESSION_NOT_AGGREGATE"), "syntax_error"),
    **dict.fromkeys(("TYPE_MISMATCH", "INVALID_CAST_ARGUMENT", "INVALID_LITERAL"), "type_mismatch"),
}


def from_url(url: str, context: UrlContext) -> tuple["TrinoSource", str]:
    return (source := TrinoSource(url)), str(source.url)


class TrinoSource:
    def __init__(self, url: str) -> None:
        self.url = ServerUrl.parse(url, "trino", 8080, ("http_scheme", "verify", "SSL"))
        self._schema: Schema | None = None
        self._good_until = 0.0

    def schema(self) -> Schema:
        start = time.monotonic()
        if self._schema and start < self._good_until:
            return self._schema
        with self._cursor(CATALOG_LIMITS, Cancellation()) as cursor:
            catalogs = [name for (name,) in cursor.execute("SHOW CATALOGS").fetchall() if name not in _SYSTEM_CATALOGS]
            if self.url.path and self.url.path[0] not in catalogs:
                raise self.url.unreachable(f"it has no catalog {self.url.path[0]}, only {', '.join(catalogs)}")
            listed = [row for catalog in catalogs for row in self._list(cursor, catalog)]
        fingerprint = fingerprint_of(listed)
        if self._schema is None or self._schema.fingerprint != fingerprint:
            self._schema = replace(_to_schema(listed, ".".join(self.url.path), fingerprint), warnings=self.url.warnings)
        taken = time.monotonic() - start
        self._good_until = start + taken * _KEPT_FOR if taken > _SLOW_SECONDS and self._good_until else -1
        return self._schema

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        with self._cursor(limits, Cancellation()) as cursor:
            cursor.execute(sample_sql(table, columns, limits, DIALECT, "try_cast"))
            return list(map(tuple, cursor.fetchall()))

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        with self._cursor(limits, cancellation) as cursor:
            steps = _read_only_steps(cursor.execute(f"EXPLAIN (FORMAT JSON) {query.executable}").fetchall()[0][0])
            # An estimate that Trino does not have is "NaN". The known ones are then a lower bound.
            sizes = [float(estimate["outputRowCount"]) for step in steps for estimate in step.get("estimates", ())[:1]]
            check_cost(cost := cost_of(sum(size for size in sizes if math.isfinite(size)), query), limits)
            cancellation.check()
            rows = first_rows(iter(cursor.execute(query.executable).fetchone, None), limits)
            cancellation.check()  # A cancelled query may end as if it had no more rows.
            columns, types = ([column[place] for column in cursor.description] for place in (0, 1))
        return Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)

    def close(self) -> None:
        """Nothing stays open between calls."""

    def _list(self, cursor: Any, catalog: str) -> list[Any]:
        """One catalog that is down must not hide the others."""
        try:
            listing = f"{quote_name(catalog)}.information_schema.views"
            views = f"SELECT table_schema, table_name, view_definition FROM {listing}"
            definitions = {(f"{catalog}.{row[0]}", row[1]): row[2] for row in cursor.execute(views).fetchall()}
            columns = sorted(
                cursor.execute(
                    f"""SELECT table_cat || '.' || table_schem, table_name, ordinal_position, column_name, type_name,
                               is_nullable, coalesce(remarks, '')
                        FROM system.jdbc.columns
                        WHERE table_cat = {quoted(catalog)} AND table_schem <> 'information_schema'"""
                ).fetchall()
            )
            return [(*column, definitions.get((column[0], column[1]), "")) for column in columns]
        except TrinoQueryError:
            if self.url.path[:1] == (catalog,):
                raise
            return []

    @contextmanager
    def _cursor(self, limits: Limits, cancellation: Cancellation) -> Iterator[Any]:
        url, has_ended = self.url, threading.Event()
        connection = trino.dbapi.connect(
            host=url.host,
            port=url.port,
            user=url.user or "recall",
            source="recall",
            **dict(zip(("catalog", "schema"), url.path, strict=False)),
            http_scheme=url.options.get("http_scheme", "https" if _wants_https(url) else "http"),
            verify=url.options.get("verify", True),
            auth=trino.auth.BasicAuthentication(url.user, url.password) if url.password else None,
            session_properties={"query_max_run_time": f"{max(1, round(limits.seconds * 1000))}ms"}
            | ({"query_max_memory": f"{limits.memory}B"} if limits.memory else {}),
            max_attempts=2,
            timezone=limits.time_zone or None,
        )
        cursor = connection.cursor()

        def keep_cancelling() -> None:
            # The client's cancel does nothing until the server has replied once.
            while not has_ended.wait(0.05):
                with suppress(Exception):
                    cursor.cancel()

        try:
            with closing(connection), cancellation.calling(threading.Thread(target=keep_cancelling, daemon=True).start):
                try:
                    yield cursor
                finally:
                    with suppress(Exception):
                        cursor.close()  # Which stops a query that still has rows.
        except (trino.exceptions.Error, trino.exceptions.HttpError, OSError) as error:
            cancellation.check()
            raise self._translate(error, limits) from None
        finally:
            has_ended.set()

    def _translate(self, error: Exception, limits: Limits) -> RecallError:
        if not isinstance(error, TrinoQueryError):
            reason = "the login was rejected" if "401" in str(error) else "it did not answer as Trino"
            return self.url.unreachable(reason)
        if error.error_name == "EXCEEDED_TIME_LIMIT":
            return timed_out(limits)
        if error.error_name == "SERVER_STARTING_UP":
            return self.url.unreachable("it is still starting")
        code = _FAULTS.get(error.error_name or "")
        return query_fault(code, error.message) if code else matched_fault(error.message, _NAMING_FAULTS)


def _read_only_steps(plan: str) -> list[dict[str, Any]]:
    """The client cannot open a read-only transaction, so the server's own plan is the second wall."""
    steps = []
    with suppress(ValueError, AttributeError):  # A statement that is no query has no such plan.
        steps = list(json.loads(plan).values())
        for step in steps:
            steps += step["children"]
    if not steps or any(_WRITING_STEP.match(step["name"]) for step in steps):
        raise query_fault("refused", "its plan does more than read")
    return steps


def _wants_https(url: ServerUrl) -> bool:
    return bool(choice(url.options, "SSL", {"true": "yes", "false": ""}) or url.password or url.port in (443, 8443))


def _to_schema(listed: Sequence[Any], home: str, fingerprint: str) -> Schema:
    spell = partial(spelled, dialect=DIALECT)
    columns: dict[tuple[str, str, str], list[Column]] = defaultdict(list)
    for namespace, table, _, name, declared, nullable, comment, definition in listed:
        paths = declared_paths(declared, DIALECT)
        column = Column(name, spell(name), declared, column_kind(declared), nullable != "NO", comment, paths=paths)
        columns[namespace, table, definition].append(column)
    tables = tuple(
        Table(
            namespace=namespace,
            name=name,
            sql_name=".".join(map(spell, [name] if namespace == home else [*namespace.split(".", 1), name])),
            kind="view" if definition else "table",
            columns=tuple(own),
            definition=definition,
        )
        for (namespace, name, definition), own in columns.items()
    )
    return Schema(DIALECT, tables, (home,), fingerprint)
