"""Reads the `db` setting into a source, and the name under which its notes are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from recall.app.configuration import Configuration
from recall.app.roots import main_checkout
from recall.core.errors import RecallError
from recall.core.ports import Source
from recall.sources.sqlite import SQLiteSource

DEMO = "demo"

_CHOICES = "Give a SQLite file, a URL such as postgresql://user@host/database, or `demo`."
_URL = re.compile(r"([a-z][\w+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Location:
    source: Source
    name: str
    """Holds no user or password, and stays the same when the project's folder moves."""


def is_postgres(db: str) -> bool:
    return re.match(r"postgres(ql)?(\+\w+)?://|(host|dbname|service)\s*=", db, re.IGNORECASE) is not None


def locate(db: str, configuration: Configuration) -> Location:
    """Nothing is connected to yet. Raises `bad_database`."""
    if db == DEMO:
        from recall.demo.install import demo_file

        return Location(SQLiteSource(demo_file(configuration.cache)), DEMO)
    if is_postgres(db):
        from recall.sources.postgres import PostgresSource
        from recall.sources.postgres_address import PostgresAddress

        address = PostgresAddress.parse(db, configuration.environment)
        return Location(PostgresSource(address), str(address))
    if url := _URL.fullmatch(db):
        if url[1].lower().partition("+")[0] not in ("sqlite", "sqlite3"):
            raise RecallError("bad_database", f"Recall cannot open {url[1]}:// databases.", _CHOICES)
        db = unquote(url[2].removeprefix("/").partition("?")[0])
    path = Path(os.path.expanduser(db))  # noqa: PTH111  (Path.expanduser raises on an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on an overlong name)
        # A mistyped URL lands here, password and all.
        shown = (
            "The database is neither a file nor a URL" if re.search("[@=]|:.*:|:/.*:", db) else f"There is no file {db}"
        )
        raise RecallError("bad_database", f"{shown}.", _CHOICES)
    return Location(SQLiteSource(path.resolve()), portable_path(path, configuration))


def portable_path(path: Path, configuration: Configuration) -> str:
    """Relative to the folder that holds the memory's home, or to a worktree of it, if it is inside."""
    path, base, root = path.resolve(), configuration.home.resolve().parent, configuration.root
    if root and main_checkout(root).resolve() == base and path.is_relative_to(root.resolve()):
        base = root.resolve()
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()
