"""The SQLite store's format. Never edit a released migration: append one."""

import sqlite3
from collections.abc import Sequence

from recall.core.errors import RecallError

MIGRATIONS: Sequence[Sequence[str]] = (
    (
        """CREATE TABLE notes (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            source TEXT NOT NULL,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            scope TEXT NOT NULL,
            status TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE UNIQUE INDEX one_active_note ON notes (key, scope, kind, source) WHERE status = 'active'",
        "CREATE INDEX notes_by_key ON notes (key)",
        "CREATE INDEX notes_by_kind ON notes (kind, status)",
        "CREATE VIRTUAL TABLE note_words USING fts5 (terms)",
        """CREATE TABLE vectors (
            embedder TEXT NOT NULL,
            seq INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
            vector BLOB NOT NULL,
            PRIMARY KEY (embedder, seq)
        )""",
        "CREATE INDEX vectors_by_note ON vectors (seq)",
        "CREATE TABLE barred (digest TEXT PRIMARY KEY)",
        """CREATE TABLE usage (
            source TEXT NOT NULL,
            subject TEXT NOT NULL,
            count INTEGER NOT NULL,
            PRIMARY KEY (source, subject)
        )""",
        """CREATE TABLE answers (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            source TEXT NOT NULL,
            session TEXT NOT NULL,
            key TEXT NOT NULL,
            sql TEXT NOT NULL,
            body TEXT NOT NULL,
            UNIQUE (source, session, key, sql)
        )""",
    ),
)


def pending_migrations(connection: sqlite3.Connection) -> Sequence[Sequence[str]]:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise RecallError(
            "store_too_new",
            f"This memory was written by a newer Recall (format {version}; this one reads up to {len(MIGRATIONS)}).",
            "Upgrade Recall, or point --home at another folder. Nothing was changed.",
        )
    return MIGRATIONS[version:]


def migrate(connection: sqlite3.Connection) -> None:
    """Call inside a write transaction, so that processes which start together take turns."""
    for statements in pending_migrations(connection):
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
