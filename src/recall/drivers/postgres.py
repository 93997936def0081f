"""Reaching a PostgreSQL database, and talking about it without its password."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from recall.core.errors import RecallError
from recall.drivers.deadlines import GRACE_SECONDS, deadline
from recall.drivers.pool import Pool
from recall.drivers.postgres_options import SCHEMA, postgres_options

Connection = psycopg.Connection[Any]
T = TypeVar("T")

_EXAMPLE = (
    "Write it as postgresql://user:password@host:5432/database, with any @ / ? # % in the password percent-encoded."
)
_URL = re.compile(
    r"(?P<jdbc>jdbc:)?postgres(?:ql)?(?:\+\w+)?://(?P<place>(?:[^/@]*@)?[^?]*)\??(?P<query>.*)",
    re.IGNORECASE | re.DOTALL,
)
_VARIABLES = {
    "PGHOST": "host",
    "PGPORT": "port",
    "PGDATABASE": "dbname",
    "PGUSER": "user",
    "PGPASSWORD": "password",
    "PGSSLMODE": "sslmode",
    "PGCONNECT_TIMEOUT": "connect_timeout",
}
_DEFAULTS = {"connect_timeout": "10", "application_name": "recall"}


@dataclass(frozen=True)
class PostgresAddress:
    parameters: Mapping[str, Any] = field(repr=False)
    search_path: str = ""
    """The schemas that the URL names, with commas between them."""
    warnings: tuple[str, ...] = ()

    @classmethod
    def parse(cls, url: str, environment: Mapping[str, str]) -> "PostgresAddress":
        """Read a URL as any of the usual clients write it. libpq's variables fill what it leaves out."""
        parts = _URL.fullmatch(url)
        options = postgres_options(parts["query"] if parts else "", is_jdbc=bool(parts and parts["jdbc"]))
        try:
            given = conninfo_to_dict(f"postgresql://{parts['place']}" if parts else url) | dict(options.known)
        except (psycopg.Error, UnicodeError):
            # The driver's message quotes the URL.
            raise RecallError("bad_database", "The database URL could not be read.", _EXAMPLE) from None
        # An unescaped @ or / in a password shifts part of it into the host, the port or the database's name.
        is_shifted = any("@" in str(given.get(part, "")) for part in ("host", "dbname"))
        if is_shifted or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
            raise RecallError("bad_database", "The database URL's host or port could not be read.", _EXAMPLE)
        inherited = {name: environment[variable] for variable, name in _VARIABLES.items() if environment.get(variable)}
        schemas = str(given.pop(SCHEMA, ""))
        return cls(_DEFAULTS | inherited | given | {"client_encoding": "UTF8"}, schemas, options.warnings)

    def __str__(self) -> str:
        host = self.parameters.get("host", "localhost")
        database = self.parameters.get("dbname") or self.parameters.get("user") or self.parameters.get("service", "")
        place = f"{host.replace('127.0.0.1', 'localhost')}:{self.parameters.get('port', 5432)}/{database}"
        # Under another schema the same names mean other tables, so notes must be kept apart.
        return f"postgresql://{place}" + (
            f"?schema={self.search_path}" if self.search_path not in ("", "public") else ""
        )

    def connect(self) -> Connection:
        try:
            # Prepared statements would not survive a transaction pooler.
            return psycopg.connect(autocommit=True, prepare_threshold=None, **self.parameters)
        except (psycopg.Error, UnicodeError) as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> RecallError:
        reason = str(error).strip().partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        if re.search(r"password|authentication|role .* does not exist", reason):
            hint = "Check the user and the password in the URL, or in PGUSER and PGPASSWORD."
        elif re.search(r"database .* does not exist", reason):
            hint = "Check the database's name at the end of the URL."
        else:
            hint = "Check that the server is running, and that the host and the port are right."
        return RecallError("connection_failed", f"Could not reach {self}: {reason.rstrip('.')}.", hint)


@contextmanager
def borrowed(
    pool: Pool[Connection], connect: Callable[[], Connection], start: Callable[[Connection], T]
) -> Iterator[tuple[Connection, T]]:
    """A connection on which `start` has run, and what that gave. Whatever is left uncommitted is rolled back."""
    while True:
        is_new = (connection := pool.take()) is None
        connection = connection or connect()
        try:
            started = start(connection)
            break
        except psycopg.Error:
            # An idle connection may have outlived its server, and then so have the others.
            may_retry = connection.broken and not is_new
            connection.close()
            if not may_retry:
                raise
            pool.close()
    try:
        yield connection, started
    finally:
        try:
            if connection.info.transaction_status != TransactionStatus.IDLE:
                with deadline(connection.fileno(), GRACE_SECONDS):
                    connection.rollback()
        except psycopg.Error:
            connection.close()
        else:
            pool.give_back(connection)
