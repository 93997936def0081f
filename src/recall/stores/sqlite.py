"""The default store: one SQLite file, shared safely by any number of processes."""

import json
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from recall.core.errors import RecallError
from recall.core.notes import ACTIVE, Kind, Note, NoteStatus, PastAnswer, topic_key
from recall.core.ports import Embedder
from recall.stores.records import dump, load_answer, load_note
from recall.stores.sqlite_migrations import migrate, pending_migrations

if TYPE_CHECKING:
    from recall.stores.vectors import VectorIndex

_WAIT_SECONDS = 30
_BATCH = 256
_IN_SOURCE = "(:source IS NULL OR source IN ('', :source))"


class SQLiteStore:
    """Opens on first use. Threads take turns on one connection."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._indexes: dict[str, VectorIndex] = {}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connected() as connection:
            if connection.in_transaction:
                yield
                return
            # A deferred transaction that reads first fails at once, without waiting, if another process writes.
            with self._turnstile():
                connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    def put(self, note: Note) -> None:
        row = {
            "id": note.id,
            "source": note.source,
            "kind": note.kind,
            "key": note.key,
            "scope": note.scope or "",
            "status": note.status,
            "body": dump(note),
        }
        with self.transaction():
            if self._execute("UPDATE notes SET status = :status, body = :body WHERE id = :id RETURNING 1", **row):
                return
            ((seq,),) = self._execute(
                """INSERT INTO notes (id, source, kind, key, scope, status, body)
                   VALUES (:id, :source, :kind, :key, :scope, :status, :body) RETURNING seq""",
                **row,
            )
            terms = " ".join(sorted(note.terms))
            self._execute("INSERT INTO note_words (rowid, terms) VALUES (:seq, :terms)", seq=seq, terms=terms)

    def delete(self, ids: Collection[str]) -> None:
        chosen = f"FROM notes WHERE id IN {_each('ids')}"
        with self.transaction():
            self._execute(f"DELETE FROM note_words WHERE rowid IN (SELECT seq {chosen})", ids=_array(ids))
            self._execute(f"DELETE {chosen}", ids=_array(ids))

    def bar(self, digests: Collection[str]) -> None:
        self._write("INSERT OR IGNORE INTO barred SELECT value FROM json_each(:digests)", digests=_array(digests))

    def barred(self) -> frozenset[str]:
        return frozenset(digest for (digest,) in self._execute("SELECT digest FROM barred"))

    def delete_answers(self, ids: Collection[str]) -> None:
        self._write(f"DELETE FROM answers WHERE json_extract(body, '$.id') IN {_each('ids')}", ids=_array(ids))

    def clear(self) -> None:
        with self.transaction():
            for table in ("vectors", "note_words", "notes", "barred", "usage", "answers"):
                self._execute(f"DELETE FROM {table}")

    def scrub_files(self) -> None:
        # Deleted words stay in the index's segments, in free pages and in the log, until each is rewritten.
        self._write("INSERT INTO note_words (note_words) VALUES ('rebuild')")
        self._execute("VACUUM")
        if self._execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            message = (
                "The notes are deleted, but another process kept their traces in the store's log from being erased."
            )
            raise RecallError(
                "store_failed", message, "Close the other programs that use this memory; the last to close erases them."
            )

    def get(self, ids: Collection[str]) -> list[Note]:
        rows = self._execute(f"SELECT body FROM notes WHERE id IN {_each('ids')} ORDER BY seq", ids=_array(ids))
        return [load_note(body) for (body,) in rows]

    def notes(
        self,
        source: str | None,
        *,
        kinds: Collection[Kind] | None = None,
        statuses: Collection[NoteStatus] | None = ACTIVE,
        key: str | None = None,
        having: Literal["check", "disputed_by"] | None = None,
    ) -> list[Note]:
        filters = (
            (kinds, f"kind IN {_each('kinds')}"),
            (statuses, f"status IN {_each('statuses')}"),
            (key, "key = :key"),
            (having, f"json_extract(body, '$.{having}') <> '[]'"),
        )
        where = " AND ".join([_IN_SOURCE, *(condition for value, condition in filters if value is not None)])
        rows = self._execute(
            f"SELECT body FROM notes WHERE {where} ORDER BY seq",
            source=source,
            kinds=_array(kinds or ()),
            statuses=_array(statuses or ()),
            key=key,
        )
        return [load_note(body) for (body,) in rows]

    def count(self) -> int:
        return int(self._execute("SELECT count(*) FROM notes WHERE status = 'active'")[0][0])

    def match_words(self, words: Sequence[str], source: str | None, kinds: Collection[Kind], limit: int) -> list[str]:
        if not words:
            return []
        rows = self._execute(
            f"""SELECT id FROM note_words CROSS JOIN notes ON seq = note_words.rowid
                WHERE note_words MATCH :query AND kind IN {_each("kinds")} AND {_IN_SOURCE}
                ORDER BY rank LIMIT :limit""",
            query=" OR ".join('"' + word.replace('"', '""') + '"' for word in words),
            source=source,
            kinds=_array(kinds),
            limit=limit,
        )
        return [note_id for (note_id,) in rows]

    def match_meaning(
        self, text: str, embedder: Embedder, source: str | None, kinds: Collection[Kind], limit: int
    ) -> Mapping[str, float]:
        from recall.stores.vectors import VectorIndex

        any_note = f"SELECT 1 FROM notes WHERE kind IN {_each('kinds')} AND {_IN_SOURCE} LIMIT 1"
        if not self._execute(any_note, kinds=_array(kinds), source=source) or (query := embedder.embed([text])) is None:
            return {}
        self._embed_new_notes(embedder)
        with self._lock:
            index = self._indexes.setdefault(embedder.name, VectorIndex())
            while rows := self._execute(
                """SELECT seq, id, source, kind, vector FROM vectors JOIN notes USING (seq)
                   WHERE embedder = :embedder AND seq > :after ORDER BY seq LIMIT 20000""",
                embedder=embedder.name,
                after=index.last_seq,
            ):
                index.extend(rows)
            return index.nearest(query[0], source, kinds, limit)

    def count_usage(self, source: str, subjects: Iterable[str]) -> None:
        with self.transaction():
            for subject in subjects:
                self._execute(
                    "INSERT INTO usage VALUES (:source, :subject, 1) ON CONFLICT DO UPDATE SET count = count + 1",
                    source=source,
                    subject=subject,
                )

    def usage(self, source: str) -> Mapping[str, int]:
        return dict(self._execute("SELECT subject, count FROM usage WHERE source = :source", source=source))

    def log_answer(self, answer: PastAnswer) -> None:
        self._write(
            "REPLACE INTO answers (source, session, key, sql, body) VALUES (:source, :session, :key, :sql, :body)",
            source=answer.source,
            session=answer.session,
            key=topic_key(answer.question),
            sql=answer.sql,
            body=dump(answer),
        )

    def answers(self, source: str | None, *, session: str | None = None, limit: int | None = None) -> list[PastAnswer]:
        rows = self._execute(
            f"""SELECT body FROM answers WHERE {_IN_SOURCE} AND (:session IS NULL OR session = :session)
                ORDER BY seq DESC LIMIT coalesce(:limit, -1)""",
            source=source,
            session=session,
            limit=limit,
        )
        return [load_answer(body) for (body,) in rows]

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _embed_new_notes(self, embedder: Embedder) -> None:
        """Vectors are made at the first search that needs them, so that a write never waits for a model."""
        while rows := self._execute(
            """SELECT seq, body FROM notes
               WHERE seq > (SELECT coalesce(max(seq), 0) FROM vectors WHERE embedder = :embedder)
               ORDER BY seq LIMIT :batch""",
            embedder=embedder.name,
            batch=_BATCH,
        ):
            vectors = embedder.embed([load_note(body).gist for _, body in rows])
            if vectors is None:
                return
            with self.transaction():
                for (seq, _), vector in zip(rows, vectors, strict=True):
                    self._execute(
                        "INSERT OR IGNORE INTO vectors SELECT :embedder, seq, :vector FROM notes WHERE seq = :seq",
                        embedder=embedder.name,
                        seq=seq,
                        vector=vector.tobytes(),
                    )

    def _write(self, statement: str, /, **parameters: object) -> None:
        with self.transaction():
            self._execute(statement, **parameters)

    def _execute(self, statement: str, /, **parameters: object) -> list[Any]:
        with self._connected() as connection:
            return connection.execute(statement, parameters).fetchall()

    @contextmanager
    def _turnstile(self) -> Iterator[None]:
        """SQLite's waiters poll, so one busy writer can starve them. Whoever waits holds this, and so goes next."""
        from filelock import FileLock

        try:
            with FileLock(f"{self._path}.lock").acquire(timeout=_WAIT_SECONDS, poll_interval=0.002):
                yield
        except OSError as error:
            raise _failure(self._path, error) from error

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or _open(self._path)
            except (sqlite3.Error, OSError) as error:
                raise _failure(self._path, error) from error
            try:
                yield self._connection
            except sqlite3.Error as error:
                raise _failure(self._path, error) from error


def _each(parameter: str) -> str:
    return f"(SELECT value FROM json_each(:{parameter}))"


def _array(values: Iterable[str]) -> str:
    return json.dumps(list(values))


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Ignore only our own files if the folder holds others, as it may when --home names an existing one.
    if not (ignore := path.with_name(".gitignore")).exists():
        is_ours = all(entry.name.startswith(path.name) for entry in path.parent.iterdir())
        ignore.write_text("*\n" if is_ours else f"{path.name}*\n")
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        is_outdated = pending_migrations(connection)
        _use_write_ahead_log(connection)
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        if is_outdated:
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                migrate(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # This pragma does not wait for a lock as other statements do.
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _failure(path: Path, error: Exception) -> RecallError:
    state = getattr(error, "sqlite_errorname", "")
    if state.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        hint = "Restore the file from a backup, or move it aside to start an empty memory."
    elif state.startswith("SQLITE_BUSY") or isinstance(error, TimeoutError):
        hint = "Another process is holding it. Try again."
    else:
        hint = "Check that the disk is not full and that the folder is writable, or set --home. Earlier notes are safe."
    return RecallError("store_failed", f"The memory at {path} could not be used: {error}.", hint)
