"""Reads the `db` setting into a source, and the name under which its notes are kept."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from urllib.parse import unquote

from recall.app.configuration import Configuration
from recall.app.roots import main_checkout
from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.core.ports import Source
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.schema import Column, Schema, Table
from recall.sources.files.options import FILE_SETTINGS, SUFFIXES, FileOptions
from recall.sources.registry import open_server
from recall.sources.sqlite import SQLiteSource
from recall.sources.urls import UrlContext

DEMO, F1 = "demo", "f1"
_CHOICES = "Give a database or data file, a folder, a URL such as postgresql://user@host/database, or `demo`."
_FILE_URL = re.compile(r"(?:jdbc:(?:sqlite|duckdb):(?:file:)?|file:(?://)?|sqlite:(?!//))([^?]+).*", re.IGNORECASE)
_DBT_TARGET = re.compile(r"dbt://(?P<profile>[^/]*)/?(?P<target>[^/]*)|(?P<file>(?!\w+://).*profiles\.ya?ml)")
_URL = re.compile(r"(?:jdbc:)?([a-z][\w+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Location:
    source: Source
    name: str
    """Holds no user or password, and stays the same when the project's folder moves."""


def is_postgres(db: str) -> bool:
    return re.match(r"(jdbc:)?postgres(ql)?(\+\w+)?://|(host|dbname|service)\s*=", db, re.IGNORECASE) is not None


def locate(db: str | Sequence[str], configuration: Configuration) -> Location:
    """Nothing is connected to yet. Raises `bad_database`."""
    if not isinstance(db, str):
        return _data_files([_existing(each) for each in db], configuration)
    if db in (DEMO, F1):
        from recall.demo.install import sample_file

        return Location(SQLiteSource(sample_file(db, configuration.cache)), db)
    if target := _DBT_TARGET.fullmatch(db):
        db = _dbt_address(target, configuration)
    if file := _FILE_URL.fullmatch(db):
        # Prisma reads a relative path from the folder of its schema.
        path, project = unquote(file[1]), configuration.root or configuration.here
        places = (str(folder / path) for folder in (configuration.here, project, project / "prisma"))
        return _file(_existing(next(filter(os.path.isfile, places), path)), configuration)
    url = _URL.fullmatch(db)
    scheme = "postgres" if is_postgres(db) else url[1].lower().partition("+")[0] if url else ""
    if url and scheme in ("sqlite", "sqlite3", "duckdb"):
        db = unquote(url[2].removeprefix("/").partition("?")[0])
    elif server := open_server(scheme, db, _context(configuration)):
        return Location(*server)
    elif url:
        raise RecallError("bad_database", f"Recall cannot open {scheme}:// databases.", _CHOICES)
    return _file(_existing(db), configuration)


def locate_when_there(db: str | Sequence[str], configuration: Configuration) -> Location:
    """`locate`, but a file that is missing counts as a database that is down."""
    if not isinstance(db, str) or db in (DEMO, F1) or re.search("[@=]|..:", db) or _DBT_TARGET.fullmatch(db):
        return locate(db, configuration)
    opened = cache(lambda: locate(db, configuration).source)
    path = user_path(db)
    return Location(opened() if os.path.exists(path) else _Awaited(opened), portable_path(path, configuration))  # noqa: PTH110


class _Awaited:
    def __init__(self, opened: Callable[[], Source]) -> None:
        self._opened = opened

    def schema(self) -> Schema:
        return self._opened().schema()

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        return self._opened().sample(table, columns, limits)

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        return self._opened().run(query, limits, cancellation)

    def close(self) -> None:
        with suppress(RecallError):
            self._opened().close()


def address_of(db: str | Sequence[str], configuration: Configuration) -> str:
    """The name of its location. Empty if it has none."""
    try:
        location = locate(db, configuration)
    except RecallError:
        return ""
    location.source.close()
    return location.name


def without_foreign_url(configuration: Configuration) -> tuple[Configuration, RecallError | None]:
    """DATABASE_URL may be meant for another program. If Recall cannot open it, it is set aside, with the reason."""
    if configuration.without_database_url is None:
        return configuration, None
    try:
        locate(configuration.settings.db or "", configuration).source.close()
    except RecallError as error:
        problem = RecallError(error.code, f"DATABASE_URL cannot be used. {error.message}", error.hint)
        return replace(configuration, settings=configuration.without_database_url, without_database_url=None), problem
    return configuration, None


def _dbt_address(named: re.Match[str], configuration: Configuration) -> str:
    from recall.importers.dbt_profiles import find_profiles, target_address

    folders, environment = [configuration.here, configuration.root or configuration.here], configuration.environment
    file = _existing(named["file"]) if named["file"] else find_profiles(folders, environment)
    return target_address(file, named["profile"] or "", named["target"] or "", folders, environment)


def _context(configuration: Configuration) -> UrlContext:
    portable = partial(portable_path, configuration=configuration)
    return UrlContext(configuration.environment, configuration.settings.max_bytes_billed, portable)


def _existing(db: str) -> Path:
    path = user_path(db)
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113  (Path's raise on an overlong name)
        # A mistyped URL lands here, password and all.
        is_url = re.search("[@=]|:.*:|:/.*:", db)
        shown = "The database is neither a file nor a URL" if is_url else f"There is no file {db}"
        raise RecallError("bad_database", f"{shown}.", _CHOICES)
    return path.resolve()


def _file(path: Path, configuration: Configuration) -> Location:
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        return _data_files([path], configuration)
    with suppress(OSError), path.open("rb") as file:
        if file.read(12).endswith(b"DUCK") or path.suffix.lower() == ".duckdb":
            from recall.sources.duckdb import DuckDBFile, DuckDBSource

            return Location(DuckDBSource(DuckDBFile(path)), portable_path(path, configuration))
    return Location(SQLiteSource(path), portable_path(path, configuration))


def _data_files(paths: Sequence[Path], configuration: Configuration) -> Location:
    from recall.sources.duckdb import DuckDBSource
    from recall.sources.files.fileset import FileSet

    if other := next((path for path in paths if path.is_file() and path.suffix.lower() not in SUFFIXES), None):
        hint = "Name it by itself."
        raise RecallError("bad_database", f"{other.name} cannot be opened together with other files.", hint)
    settings = configuration.settings
    options = FileOptions(**{name: getattr(settings, name) for name in FILE_SETTINGS})
    name = " + ".join(sorted(portable_path(path, configuration) for path in paths))
    return Location(DuckDBSource(FileSet(paths, options, configuration.cache / "files")), name)


def portable_path(path: Path, configuration: Configuration) -> str:
    """Relative to the folder that holds the memory's home, or to a worktree of it, if it is inside."""
    path, base = path.resolve(), project_folder(configuration)
    base = base if path.is_relative_to(base) else configuration.home.resolve().parent
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()


def project_folder(configuration: Configuration) -> Path:
    base, root = configuration.home.resolve().parent, configuration.root
    return root.resolve() if root and main_checkout(root).resolve() == base else base
