"""Puts a sample into a database."""

import sqlite3
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from recall.core.errors import RecallError
from recall.core.queries import Row
from recall.core.schema import STORE_SCHEMA
from recall.demo.f1 import install as f1
from recall.demo.shop import shop_rows

if TYPE_CHECKING:
    from recall.drivers.postgres import PostgresAddress

Tables = Mapping[str, Sequence[Row]]


@dataclass(frozen=True)
class Sample:
    title: str
    file_name: str
    """Raise its number when the schema or the rows change, so that users' cached copies are made again."""
    folder: Path
    """It has schema.sql, golden.yaml and knowledge/."""
    suggestions: tuple[str, ...]


SAMPLES = {
    "demo": Sample(
        "sample shop",
        "shop-1.sqlite",
        Path(__file__).parent,
        (
            "Show monthly revenue as a line chart",
            "Which 5 customers spent the most?",
            "Show order status distribution as a pie chart and draw the ER diagram",
            "Map the journey of an order as a flowchart",
        ),
    ),
    "f1": Sample("Formula 1 sample", "f1-1.sqlite", Path(f1.__file__).parent, f1.SUGGESTIONS),
}
_ANY_TABLE = f"""SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'm', 'f') AND n.nspname !~ '^pg_'
      AND n.nspname NOT IN ('information_schema', '{STORE_SCHEMA}') LIMIT 1"""


def sample_file(name: str, cache: Path, tables: Tables | None = None) -> Path:
    """The sample as a SQLite file in the user's cache. The shop is made on first use; Formula 1 needs its `tables`."""
    sample = SAMPLES[name]
    path = cache / sample.file_name
    if path.exists() and tables is None:
        return path
    if name == "f1" and tables is None:
        raise RecallError("bad_database", "The Formula 1 sample has not been built.", "Run `recall demo f1`.")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as staging:
            _write_sqlite(Path(staging, path.name), (sample.folder / "schema.sql").read_text(), tables or shop_rows())
            Path(staging, path.name).replace(path)
    except (OSError, sqlite3.Error) as error:
        message = f"The {sample.title} could not be written to {cache}: {error}."
        raise RecallError("bad_database", message, "Set cache_dir to a writable folder.") from error
    return path


def _write_sqlite(path: Path, schema: str, tables: Tables) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(schema)
        for table, rows in tables.items():
            plain = ([str(cell) if isinstance(cell, Decimal | datetime) else cell for cell in row] for row in rows)
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", plain)


def load_into_postgres(address: "PostgresAddress", name: str, tables: Tables) -> dict[str, str]:
    """Create and fill the tables in one transaction. Returns the shop's logins and passwords. Raises `not_empty`."""
    import psycopg

    from recall.demo.tenants import add_tenants

    try:
        with address.connect() as connection, connection.transaction(), connection.cursor() as cursor:
            if existing := cursor.execute(_ANY_TABLE).fetchone():
                message = f"{address} is not empty: it has the table {existing[0]}. Nothing was changed."
                raise RecallError("not_empty", message, "Create a new database (`createdb shop`) and load into that.")
            cursor.execute((SAMPLES[name].folder / "schema.sql").read_text())
            for table, rows in tables.items():
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                cursor.execute(f"ANALYZE {table}")
            return add_tenants(connection) if name == "demo" else {}
    except psycopg.Error as error:
        message = f"The sample could not be loaded: {error.diag.message_primary or 'the connection was lost'}."
        raise RecallError("query_failed", message, "Use a login that may create tables. Nothing was changed.") from None
