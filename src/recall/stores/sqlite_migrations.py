"""The SQLite store's format. Never edit a released migration: append one."""

from collections.abc import Sequence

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
        "CREATE INDEX answers_by_id ON answers (json_extract(body, '$.id'))",
        """CREATE TABLE sessions (
            source TEXT NOT NULL,
            id TEXT NOT NULL,
            title TEXT NOT NULL,
            updated_at TEXT NOT NULL,
            PRIMARY KEY (source, id)
        )""",
        """CREATE TABLE exchanges (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            source TEXT NOT NULL,
            session TEXT NOT NULL,
            body TEXT NOT NULL,
            FOREIGN KEY (source, session) REFERENCES sessions ON DELETE CASCADE
        )""",
        "CREATE INDEX exchanges_by_session ON exchanges (source, session)",
    ),
)
