"""A ClickHouse server over HTTP, or the same engine inside this process (chDB)."""

import json
import re
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any
from urllib.parse import unquote

import clickhouse_connect
from clickhouse_connect.driver.exceptions import ClickHouseError

from recall.core.errors import ErrorCode, RecallError
from recall.core.paths import user_path
from recall.core.queries import MAX_QUERY_MEMORY, Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.scanning import current_scans
from recall.core.schema import Column, Schema, Table
from recall.drivers.url_options import choice, read_options
from recall.sources.clickhouse_catalog import read_fingerprint, read_schema
from recall.sources.faults import matched_fault, timed_out
from recall.sources.limits import (
    CATALOG_LIMITS,
    SAMPLED_CHARACTERS,
    check_cost,
    cost_of,
    first_rows,
    out_of_memory,
    too_large,
    too_many_bytes,
)
from recall.sources.urls import ServerUrl, UrlContext
from recall.sql.dialects.clickhouse import DIALECT

_SWITCH = {"true": "yes", "1": "yes", "false": "no", "0": "no"}
# Without these, an unmatched join gives 0 where other engines give NULL, and a limit may cut rows off in silence.
_SETTINGS = dict.fromkeys(("join_use_nulls", "group_by_use_nulls", "cast_keep_nullable"), "1")
_SETTINGS |= dict.fromkeys(("read_overflow_mode", "timeout_overflow_mode"), "throw")
# The guard and ClickHouse must agree on what a name stands for.
_SETTINGS |= {"enable_global_with_statement": "1", "single_join_prefer_left_table": "0"}
_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    ("AMBIGUOUS_", "ambiguous_column"),
    (r"(?:identifier|Identifier) [`'](?:\w+\.)?(?P<name>[^`']+)[`'].*UNKNOWN_IDENTIFIER", "unknown_column"),
    ("UNKNOWN_TABLE", "unknown_table"),
    ("UNKNOWN_FUNCTION|_ARGUMENTS_|_ARGUMENTS_FOR_FUNCTION", "unknown_function"),
    ("ILLEGAL_TYPE|TYPE_MISMATCH|NO_COMMON_TYPE|CANNOT_PARSE|CANNOT_CONVERT", "type_mismatch"),
    ("SYNTAX_ERROR|NOT_AN_AGGREGATE|ILLEGAL_AGGREGATION", "syntax_error"),
    ("ACCESS_DENIED", "permission_denied"),
    ("READONLY", "refused"),
)
# After its first sentence an error quotes the query, which holds the masking key.
_QUOTED_QUERY = re.compile(r"[.:]? (?:[Ii]n scope|[Ww]hile (?:executing|processing)|[Ii]n query).*", re.DOTALL)


def from_url(url: str, context: UrlContext) -> tuple["ClickHouseSource", str]:
    if url.lower().startswith("chdb:"):
        import_module("chdb")
        place, _, query = url.partition("://")[2].partition("?")
        folder, database = (
            user_path(unquote(place)).resolve(),
            read_options(query, ["database"]).known.get("database", ""),
        )
        if not (place and folder.is_dir()):
            raise RecallError("bad_database", f"There is no folder {place}.", "Write chdb://FOLDER?database=NAME.")
        name = f"chdb://{context.portable(folder)}" + (database and f"?database={database}")
        return ClickHouseSource({"interface": "chdb", "path": str(folder)}, database, name), name
    is_https = url.lower().partition("://")[0].endswith("+https")
    server = ServerUrl.parse(url, "clickhouse", 0, ("secure", "ssl", "verify", "ca_cert"))
    said = choice(server.options, "secure", _SWITCH) or choice(server.options, "ssl", _SWITCH)
    is_secure = said == "yes" if said else is_https or server.port in (443, 8443)
    server = replace(server, port=server.port or (8443 if is_secure else 8123))
    address = {
        "host": server.host,
        "port": server.port,
        "username": server.user or "default",
        "password": server.password,
        "secure": is_secure,
        "verify": choice(server.options, "verify", _SWITCH) != "no",
        "ca_cert": server.options.get("ca_cert"),
        "client_name": "recall",
        "autogenerate_session_id": False,
        "query_retries": 0,
    }
    return ClickHouseSource(address, "".join(server.path[:1]), str(server), server.warnings), str(server)


class ClickHouseSource:
    def __init__(self, address: Mapping[str, Any], database: str, name: str, warnings: tuple[str, ...] = ()) -> None:
        self._connect: Callable[..., Any] = partial(clickhouse_connect.get_client, **address, tz_mode="schema")
        self._database, self._name, self._warnings = database, name, warnings
        self._is_embedded = address.get("interface") == "chdb"
        self._schema: Schema | None = None
        self._lock = threading.Lock()
        self._spare: Any = None
        """Stops other clients' queries, and keeps an embedded engine running between them."""

    def schema(self) -> Schema:
        with self._client(CATALOG_LIMITS, Cancellation()) as client:
            fingerprint = read_fingerprint(client, self._database)
            if self._schema is None or self._schema.fingerprint != fingerprint:
                self._schema = replace(read_schema(client, self._database, fingerprint), warnings=self._warnings)
        return self._schema

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        texts = (f"substringUTF8(toString({DIALECT.quote_name(c.name)}), 1, {SAMPLED_CHARACTERS})" for c in columns)
        sql = f"SELECT {', '.join(texts)} FROM {table.qualified_name(DIALECT)} LIMIT {limits.rows}"
        with self._client(limits, Cancellation()) as client:
            return list(map(tuple, client.query(sql).result_rows))

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        with self._client(limits, cancellation) as client:
            # It is also a second wall: only a SELECT can be explained in this way.
            estimates = client.raw_query(f"EXPLAIN ESTIMATE {query.executable}", fmt="JSONEachRow").splitlines()
            check_cost(cost := cost_of(sum(int(json.loads(each)["rows"]) for each in estimates), query), limits)
        with self._client(
            limits, cancellation, limit=str(limits.rows + 1), max_result_bytes=str(limits.result_bytes)
        ) as client:
            found = client.query(query.executable)
            rows = first_rows(found.result_rows, limits)
            described = zip(found.column_names, (kind.name for kind in found.column_types), strict=True)
            # An empty result comes without its columns.
            named = list(described) or [row[:2] for row in self._described(query, limits)]
        columns, types = [name for name, _ in named], [kind for _, kind in named]
        result = Result(query.sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, cost)
        # The embedded engine's driver counts the result's bytes in their place.
        if self._is_embedded:
            return result
        current_scans().add(self, scanned := int(found.summary.get("read_bytes", 0)))
        return replace(result, bytes_scanned=scanned)

    def close(self) -> None:
        with self._lock:
            if self._spare:
                self._spare.close()
            self._spare = None

    def _described(self, query: CheckedQuery, limits: Limits) -> list[Row]:
        with self._client(limits, Cancellation()) as client:
            return list(client.query(f"DESCRIBE ({query.executable}\n)").result_rows)

    @contextmanager
    def _client(self, limits: Limits, cancellation: Cancellation, **further: str) -> Iterator[Any]:
        tag, has_ended = f"recall {uuid.uuid4().hex}", threading.Event()
        settings = _SETTINGS | further | {"log_comment": tag, "max_execution_time": f"{max(limits.seconds, 0.001):f}"}
        settings |= {"max_bytes_to_read": str(max(limits.bytes - current_scans().bytes_of(self), 1))}  # 0 is no limit.
        if memory := limits.memory or self._is_embedded * MAX_QUERY_MEMORY:
            settings["max_memory_usage"] = str(memory)
        settings |= {"session_timezone": limits.time_zone} if limits.time_zone else {}

        def keep_killing() -> None:
            while not has_ended.wait(0.1):  # The query may not have reached the server yet.
                with suppress(ClickHouseError), self._lock:
                    self._spare.command(f"KILL QUERY WHERE Settings['log_comment'] = '{tag}' ASYNC")

        try:
            with self._lock:
                self._spare = self._spare or self._connect()
            with closing(self._connect(database=self._database or None)) as client:
                _apply(client, settings)
                with cancellation.calling(threading.Thread(target=keep_killing, daemon=True).start):
                    yield client
        except (ClickHouseError, OSError) as error:
            cancellation.check()
            raise self._translate(error, limits) from None
        finally:
            has_ended.set()

    def _translate(self, error: Exception, limits: Limits) -> RecallError:
        text, name = str(error), getattr(error, "name", None) or ""
        if name in ("TIMEOUT_EXCEEDED", "TOO_SLOW"):
            return timed_out(limits)
        if name in ("TOO_MANY_ROWS_OR_BYTES", "MEMORY_LIMIT_EXCEEDED"):
            return out_of_memory() if name.startswith("MEMORY") else too_large(limits)
        if name == "TOO_MANY_BYTES":
            return too_many_bytes(limits)
        said = _QUOTED_QUERY.sub("", text.rpartition("DB::Exception: ")[2].partition(f". ({name})")[0])
        if name and name not in ("AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "UNKNOWN_DATABASE"):
            return matched_fault(f"{said[:500]} ({name})", _FAULTS)
        reason = said[:200] if name or self._is_embedded else "it did not answer as ClickHouse over HTTP"
        hint = "Check the URL's host, login and database, and that its port is that of HTTP: 8123, or 8443 with TLS."
        hint = "Only one process can open a chDB folder, and a process only one folder." if self._is_embedded else hint
        return RecallError("connection_failed", f"Could not reach {self._name}: {reason.rstrip('.')}.", hint)


def _apply(client: Any, settings: Mapping[str, str]) -> None:
    """Read-only mode comes last, since it locks the rest."""
    known = client.server_settings
    needed = {name: value for name, value in settings.items() if name in known and known[name].value != value}
    if locked := [name for name in needed if known[name].readonly]:
        message = f"The login may not set {', '.join(locked)}, which keep a query right and within its limits."
        raise RecallError("permission_denied", message, "Give it only SELECT grants, and a profile with readonly = 2.")
    for name, value in (needed | ({"readonly": "1"} if known["readonly"].value == "0" else {})).items():
        client.set_client_setting(name, value)
    # So that the count of bytes is final, and an error is not half a result.
    client.set_client_setting("wait_end_of_query", "1")
