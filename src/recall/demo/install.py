"""Puts the sample shop into a database."""

import sqlite3
import tempfile
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from recall.core.errors import RecallError
from recall.demo.shop import shop_rows

if TYPE_CHECKING:
    from recall.sources.postgres_address import PostgresAddress

KNOWLEDGE_FOLDER = Path(__file__).with_name("knowledge")
SUGGESTIONS = (
    "How many orders are there in each status?",
    "Which 5 customers spent the most?",
    "What is the revenue by category?",
)

_SCHEMA = Path(__file__).with_name("schema.sql")
# Raise the number when the schema or the rows change, so that users' cached copies are made again.
_FILE_NAME = "shop-1.sqlite"
_ANY_TABLE = """SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' LIMIT 1"""


def demo_file(cache: Path) -> Path:
    """The shop as a SQLite file in the user's cache, made on first use."""
    path = cache / _FILE_NAME
    if path.exists():
        return path
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as staging:
            _write_sqlite(Path(staging, _FILE_NAME))
            Path(staging, _FILE_NAME).replace(path)
    except (OSError, sqlite3.Error) as error:
        hint = "Set cache_dir to a writable folder."
        raise RecallError("bad_database", f"The sample shop could not be written to {cache}: {error}.", hint) from error
    return path


def _write_sqlite(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(_SCHEMA.read_text())
        for table, rows in shop_rows().items():
            plain = ([str(cell) if isinstance(cell, Decimal | datetime) else cell for cell in row] for row in rows)
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", plain)


def load_into_postgres(address: "PostgresAddress") -> dict[str, int]:
    """Create and fill the tables in one transaction, and return their sizes. Raises `not_empty`."""
    import psycopg

    tables = shop_rows()
    try:
        with address.connect() as connection, connection.transaction(), connection.cursor() as cursor:
            if existing := cursor.execute(_ANY_TABLE).fetchone():
                message = f"{address} is not empty: it has the table {existing[0]}. Nothing was changed."
                raise RecallError("not_empty", message, "Create a new database (`createdb shop`) and load into that.")
            cursor.execute(_SCHEMA.read_text())
            for table, rows in tables.items():
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                cursor.execute(f"ANALYZE {table}")
    except psycopg.Error as error:
        message = f"The sample shop could not be loaded: {error.diag.message_primary or 'the connection was lost'}."
        raise RecallError("query_failed", message, "Use a login that may create tables. Nothing was changed.") from None
    return {table: len(rows) for table, rows in tables.items()}
