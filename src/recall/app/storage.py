"""Opens the store that the settings name. A coding agent's hook uses it too, so it imports little."""

import os
import zlib
from pathlib import Path

from recall.app.configuration import Configuration
from recall.app.operator import current_user
from recall.app.roots import main_checkout
from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.stores.engine import Engine
from recall.stores.sqlite import SQLiteEngine
from recall.stores.store import SqlStore
from recall.stores.view import Backing

MEMORY_FILE, INDEX_FILE = "memory.sqlite", "repository.sqlite"


def store_of(configuration: Configuration) -> SqlStore:
    """As whoever started Recall sees it. Nothing is connected to yet."""
    settings = configuration.settings
    engine = _postgres(configuration) if settings.store else SQLiteEngine(configuration.home / MEMORY_FILE)
    return SqlStore(Backing(engine), Caller(current_user(), tenant=settings.tenant or ""))


def index_file(configuration: Configuration) -> Path:
    """Worktrees share a memory, but each has files of its own."""
    root = configuration.root
    own = f".{zlib.crc32(os.fsencode(root)):08x}" if root and main_checkout(root) != root else ""
    return configuration.home / f"{INDEX_FILE}{own}"


def index_files(configuration: Configuration) -> list[Path]:
    """Of every worktree."""
    return [configuration.home / INDEX_FILE, *configuration.home.glob(f"{INDEX_FILE}.{'[0-9a-f]' * 8}")]


def migrate_memory(configuration: Configuration) -> dict[str, int]:
    """Copy the home's memory into the PostgreSQL store, and count what was copied. The file is left as it is."""
    from contextlib import closing

    from recall.stores.moving import copy_memory

    if not configuration.settings.store:
        hint = "Pass --store postgresql://user@host/database."
        raise RecallError("bad_settings", "No store is set to move to.", hint)
    if not (file := configuration.home / MEMORY_FILE).exists():
        raise RecallError("bad_file", f"There is no memory at {file}.", "Name the folder that holds it with --home.")
    with closing(SQLiteEngine(file)) as old, closing(_postgres(configuration)) as new:
        return copy_memory(old, new)


def _postgres(configuration: Configuration) -> Engine:
    from recall.app.locations import is_postgres
    from recall.stores.postgres import PostgresEngine

    if not is_postgres(url := configuration.settings.store or ""):
        hint = "Write it as postgresql://user@host/database. For a memory in a folder, set home."
        raise RecallError("bad_settings", "The setting store must be a PostgreSQL URL.", hint)
    return PostgresEngine(url, configuration.environment)
