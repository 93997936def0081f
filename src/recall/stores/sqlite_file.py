"""A SQLite file that threads and processes share safely."""

import json
import re
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from recall.core.errors import RecallError
from recall.stores.engine import BRIEF_PATIENCE, PATIENCE, pending
from recall.stores.locks import WriterLock

if TYPE_CHECKING:
    from filelock import BaseFileLock

Migrations = Sequence[Sequence[str]]
_WAIT_SECONDS = 30
_LIST = re.compile(r"IN :(\w+)")
_OWN_FILES = ("memory.sqlite", "repository.sqlite")


class _Thread(threading.local):
    is_writing = False


class SQLiteFile:
    """Opens, and migrates, on first use. Readers have a connection of their own, so that no writer holds them up."""

    def __init__(self, path: Path, migrations: Migrations, word_index: str) -> None:
        self.path = path
        self._word_index = word_index
        self._migrations = migrations
        self._connections: dict[bool, sqlite3.Connection] = {}
        """By whether it is the writers'."""
        self._reading, self._writing, self._thread = threading.RLock(), WriterLock(), _Thread()
        self._opening = threading.Lock()
        self._is_locked_out = False

    @contextmanager
    def transaction(self, tenant: str = "", patience: float = PATIENCE) -> Iterator[None]:
        """SQLite has one writer at a time, whatever the tenant."""
        if self._thread.is_writing:
            yield
            return
        with self._as_writer(patience) as connection:
            self._begin(connection, patience)
            with connection:
                yield

    def execute(self, statement: str, /, **parameters: object) -> list[Any]:
        """`IN :name` takes a collection."""
        statement, lists, only_reads = _unpacking(statement)
        parameters |= {name: json.dumps(list(cast(Iterable[str], parameters[name]))) for name in lists}
        try:
            if self._thread.is_writing:
                return self._connection(True).execute(statement, parameters).fetchall()
            if only_reads:
                with self._reading:
                    return self._connection(False).execute(statement, parameters).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise _failure(self.path, error) from error
        with self._as_writer(PATIENCE) as connection:
            connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
            return connection.execute(statement, parameters).fetchall()

    def write(self, statement: str, /, **parameters: object) -> None:
        with self.transaction(patience=BRIEF_PATIENCE):
            self.execute(statement, **parameters)

    def scrub(self) -> None:
        """Deleted words stay in the index's segments, in free pages and in the log, until each is rewritten."""
        with self.transaction():
            self.execute(f"INSERT INTO {self._word_index} ({self._word_index}) VALUES ('rebuild')")
        self.execute("VACUUM")
        if self.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise RecallError(
                "store_failed",
                "The notes are deleted, but another process kept their traces in the store's log from being erased.",
                "Close the other programs that use this memory; the last to close erases them.",
            )

    def close(self) -> None:
        with self._reading, suppress(TimeoutError), self._writing.held(PATIENCE):
            while self._connections:
                self._connections.popitem()[1].close()

    def _begin(self, connection: sqlite3.Connection, patience: float) -> None:
        # Once another process has outlasted a brief wait, the next brief one does not wait for it again.
        seconds = 0.01 if self._is_locked_out and patience == BRIEF_PATIENCE else patience
        self._is_locked_out = True
        try:
            # SQLite's waiters poll, so one busy writer can starve them. Whoever waits holds this, and so goes next.
            with self._turnstile.acquire(timeout=seconds, poll_interval=0.002):
                connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
                # A deferred transaction that reads first fails at once, without waiting, if another process writes.
                connection.execute("BEGIN IMMEDIATE")
        except OSError as error:
            raise _failure(self.path, error) from error
        self._is_locked_out = False

    @cached_property
    def _turnstile(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(f"{self.path}.lock")

    @contextmanager
    def _as_writer(self, patience: float) -> Iterator[sqlite3.Connection]:
        with ExitStack() as stack:
            try:
                stack.enter_context(self._writing.held(patience))
                connection = self._connection(True)
            except (sqlite3.Error, OSError) as error:
                raise _failure(self.path, error) from error
            self._thread.is_writing = True
            try:
                yield connection
            except sqlite3.Error as error:
                raise _failure(self.path, error) from error
            finally:
                self._thread.is_writing = False

    def _connection(self, is_writers: bool) -> sqlite3.Connection:
        if is_writers not in self._connections:
            with self._opening:
                self._connections[is_writers] = _open(self.path, self._migrations)
        return self._connections[is_writers]


@lru_cache(maxsize=256)
def _unpacking(statement: str) -> tuple[str, set[str], bool]:
    unpacked = _LIST.sub(r"IN (SELECT value FROM json_each(:\1))", statement)
    return unpacked, set(_LIST.findall(statement)), statement.startswith("SELECT")


def any_word(words: Iterable[str]) -> str:
    """A full-text query in which nothing is syntax."""
    return " OR ".join('"' + word.replace('"', '""') + '"' for word in words)


def _open(path: Path, migrations: Migrations) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Ignore only our own files if the folder holds others, as it may when --home names an existing one.
    if not (ignore := path.with_name(".gitignore")).exists():
        is_ours = all(entry.name.startswith(_OWN_FILES) for entry in path.parent.iterdir())
        ignore.write_text("*\n" if is_ours else "".join(f"{name}*\n" for name in _OWN_FILES))
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        is_outdated = _pending(connection, migrations)
        _use_write_ahead_log(connection)
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        if is_outdated:
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                # Read again under the lock, so that processes which start together take turns.
                for statement in _pending(connection, migrations):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(migrations)}")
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
        hint = "Another change is holding it. Try again."
    else:
        hint = "Check that the disk is not full and that the folder is writable, or set --home. Earlier notes are safe."
    return RecallError("store_failed", f"The memory at {path} could not be used: {error}.", hint)


def _pending(connection: sqlite3.Connection, migrations: Migrations) -> list[str]:
    return pending(migrations, connection.execute("PRAGMA user_version").fetchone()[0])
