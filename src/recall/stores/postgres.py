"""The team's engine: a schema in PostgreSQL with pgvector, shared by any number of replicas."""

import json
import math
import re
import threading
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import psycopg

from recall.core.errors import RecallError
from recall.core.ports import Vectors
from recall.core.schema import STORE_SCHEMA
from recall.drivers.deadlines import deadline
from recall.drivers.pool import Pool
from recall.drivers.postgres import Connection, PostgresAddress, borrowed
from recall.stores.engine import PATIENCE, Owner, Selection, indexable, pending
from recall.stores.locks import WriterLock
from recall.stores.migrations import POSTGRES

# A replica that freezes inside a transaction must not hold the others up for long.
_SESSION = """SET lock_timeout = '30s'; SET idle_in_transaction_session_timeout = '25s'; SET jit = off;
    SET default_transaction_isolation = 'read committed'"""
_MIGRATION_LOCK = 0x726563616C6C  # "recall"
_TENANT_LOCKS = 0x7265636C
_TYPICAL_WORDS = 15
_LONGEST_STATEMENT_SECONDS = 30


class _Current(threading.local):
    connection: Connection | None = None
    tenants: frozenset[str] = frozenset()


class PostgresEngine:
    def __init__(self, url: str, environment: Mapping[str, str]) -> None:
        self.address = PostgresAddress.parse(url, environment)
        self._pool: Pool[Connection] = Pool()
        self._current = _Current()
        self._writing: dict[str, WriterLock] = {}

    def execute(self, statement: str, /, **parameters: object) -> list[Any]:
        statement, values = _translated(statement), {name: _storable(value) for name, value in parameters.items()}
        if self._current.connection:
            with self._reported():
                return _rows(self._current.connection, statement, values)
        with self._borrowed(statement, values) as (_, rows):
            return rows

    def write(self, statement: str, /, **parameters: object) -> None:
        self.execute(statement, **parameters)

    @contextmanager
    def transaction(self, tenant: str = "", patience: float = PATIENCE) -> Iterator[None]:
        # One writer at a time for each tenant: a change reads notes, decides, and then writes. Readers do not wait.
        lock = f"SELECT pg_advisory_xact_lock({_TENANT_LOCKS}, {zlib.crc32(tenant.encode()) >> 1})"
        if self._current.connection:
            if tenant not in self._current.tenants:
                self.execute(lock)
                self._current.tenants |= {tenant}
            yield
            return
        begin = f"BEGIN; SET LOCAL lock_timeout = {patience * 1000:.0f}; {lock}"
        with self._turn_of(tenant, patience), self._borrowed(begin, {}) as (connection, _):
            self._current.connection, self._current.tenants = connection, frozenset([tenant])
            try:
                yield
                # COMMIT would roll a failed transaction back, and report no error.
                self.execute("SELECT; COMMIT")
            finally:
                self._current.connection = None

    @contextmanager
    def _turn_of(self, tenant: str, patience: float) -> Iterator[None]:
        """Without this, writers in a queue would hold every connection, and keep readers out."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._writing.setdefault(tenant, WriterLock()).held(patience))
            except TimeoutError as error:
                raise RecallError("store_failed", f"The memory could not be used: {error}.", "Try again.") from None
            yield

    def index_words(self, seq: int, words: Collection[str]) -> None:
        self.execute(
            "INSERT INTO note_words SELECT unnest(CAST(:words AS text[])), :seq, :weight ON CONFLICT DO NOTHING",
            words=[indexable(word) for word in words],
            seq=seq,
            weight=1 / (1 + 0.7 * len(words) / _TYPICAL_WORDS),
        )

    def match_words(self, words: Sequence[str], selection: Selection, limit: int) -> list[str]:
        """BM25, in effect: PostgreSQL's own ranking does not know which words are rare."""
        rows = self.execute(
            f"""SELECT id FROM (
                    SELECT id, seq, weight, count(*) OVER (PARTITION BY word) AS holders, count(*) OVER () AS found
                    FROM note_words JOIN notes USING (seq) WHERE word IN :words AND {selection.where}) hits
                GROUP BY id, seq ORDER BY sum(weight * ln(1 + found / (holders + 0.5))) DESC, seq LIMIT :limit""",
            **vars(selection),
            words=[indexable(word) for word in words],
            limit=limit,
        )
        return [note_id for (note_id,) in rows]

    def pack(self, vector: Vectors) -> str:
        return json.dumps(vector.tolist())

    def nearest(
        self, space: str, vector: Vectors, selection: Selection, limit: int, embedded: Mapping[Owner, int]
    ) -> Mapping[str, float]:
        """Exact. An approximate index would be searched before the tenant's filter, and so miss notes."""
        rows = self.execute(
            f"""SELECT id, -(vector <#> :vector) FROM vectors JOIN notes USING (seq)
                WHERE space = :space AND {selection.where} ORDER BY 2 DESC LIMIT :limit""",
            **vars(selection),
            vector=self.pack(vector),
            space=space,
            limit=limit,
        )
        return dict(rows)

    def scrub(self) -> None:
        self.execute("VACUUM FULL notes, note_words, vectors, answers, sessions, exchanges, dashboards, marks, audit")

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _borrowed(self, statement: str, values: Mapping[str, object]) -> Iterator[tuple[Connection, list[Any]]]:
        """A connection on which the statement has run, with its rows."""
        with (
            self._reported(),
            self._pool.slot(PATIENCE),
            borrowed(self._pool, self._connect, lambda on: _rows(on, statement, values)) as lent,
        ):
            yield lent

    def _connect(self) -> Connection:
        try:
            connection = self.address.connect()
        except RecallError as error:
            raise RecallError("store_failed", f"The memory could not be used. {error.message}", error.hint) from None
        try:
            connection.execute(_SESSION)
            if pending(POSTGRES, _version(connection)):
                _migrate(connection)
            _use_schema(connection)
            connection.prepare_threshold = 1  # Planning these statements takes longer than running them.
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            said = error.diag.message_primary or "the connection was lost"
            if "extension" in said:
                hint = "Install pgvector on that server, and run CREATE EXTENSION vector there as a superuser."
            elif isinstance(error, psycopg.errors.InsufficientPrivilege):
                hint = f"Use a login that may create the schema {STORE_SCHEMA}, or that owns it."
            else:
                hint = "Check that the server is running and has room, and try again. Earlier notes are safe."
            message = f"The memory at {self.address} could not be used: {said}."
            raise RecallError("store_failed", message, hint) from None


def _rows(connection: Connection, statement: str, values: Mapping[str, object]) -> list[Any]:
    with deadline(connection.fileno(), math.inf if statement.startswith("VACUUM") else _LONGEST_STATEMENT_SECONDS):
        cursor = connection.execute(statement, values or None)
    return cursor.fetchall() if cursor.description else []


@lru_cache(maxsize=256)
def _translated(statement: str) -> str:
    statement = re.sub(r"NOT IN (:\w+)", r"<> ALL(\1)", statement)
    return re.sub(r":(\w+)", r"%(\1)s", re.sub(r"IN (:\w+)", r"= ANY(\1)", statement))


def _storable(value: object) -> object:
    """PostgreSQL's text can hold neither a NUL nor half of a surrogate pair."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()
    return [_storable(item) for item in value] if isinstance(value, Collection) else value


def _version(connection: Connection) -> int:
    # Not to_regclass, whose cache may predate the migration that another replica has just committed.
    exists = "SELECT FROM pg_catalog.pg_tables WHERE schemaname = %s AND tablename = 'format'"
    if not connection.execute(exists, [STORE_SCHEMA]).fetchall():
        return 0
    return int(connection.execute(f"SELECT version FROM {STORE_SCHEMA}.format").fetchall()[0][0])


def _use_schema(connection: Connection) -> None:
    homes = connection.execute("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
    connection.execute(f"SET search_path = {', '.join([STORE_SCHEMA, *(name for (name,) in homes)])}")


def _migrate(connection: Connection) -> None:
    # Locked before the transaction begins, so that it sees the catalog as the last replica left it.
    connection.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    with connection.transaction():
        if not (version := _version(connection)):
            if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [STORE_SCHEMA]).fetchall():
                connection.execute(f"CREATE SCHEMA {STORE_SCHEMA}")
            connection.execute(f"REVOKE ALL ON SCHEMA {STORE_SCHEMA} FROM PUBLIC")
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
            connection.execute(f"CREATE TABLE {STORE_SCHEMA}.format AS SELECT 0 AS version")
        _use_schema(connection)
        for statement in pending(POSTGRES, version):
            connection.execute(statement)
        connection.execute("UPDATE format SET version = %s", [len(POSTGRES)])
    connection.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
