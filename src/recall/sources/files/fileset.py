"""Files and folders as one database. A file is read again only when it has changed."""

import hashlib
import json
import os
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import duckdb

from recall.core.dialect import quote_name, quoted
from recall.core.errors import RecallError
from recall.core.words import word_set
from recall.sources.catalogs import file_version
from recall.sources.duckdb import Connection, Notices, connect, first_line, shut_off
from recall.sources.files.conversion import Converted, convert
from recall.sources.files.delta import DELTA_LOG, delta_query
from recall.sources.files.names import table_names
from recall.sources.files.options import COMPRESSED, MAX_FILES, SUFFIXES, FileOptions, bad_data, check_size
from recall.sources.files.parquet import data_set_of, is_parquet, parquet_query

# Raise it when files are read differently, so that users' converted copies are made again.
_FORMAT = 5
_KEPT_SECONDS = 30 * 86_400
# Formats that hold tables, and so would be missed, but cannot join other files.
_UNREAD = word_set(".duckdb .ddb .sqlite .sqlite3 .db .zip .bz2 .xz .zst .feather .arrow .avro .orc")
_TABLE_LOGS = {DELTA_LOG: "a Delta Lake", "metadata": "an Iceberg", ".hoodie": "a Hudi"}


@dataclass(frozen=True)
class _Opened:
    version: object
    connection: Connection
    notices: Mapping[str, Notices]


class FileSet:
    def __init__(self, paths: Sequence[Path], options: FileOptions, cache: Path) -> None:
        self._paths = paths
        self._options = options
        self._cache = cache
        self._lock = threading.Lock()
        self._opened: _Opened | None = None
        self._spill: tempfile.TemporaryDirectory[str] | None = None

    def version(self) -> object:
        with self._lock:
            files, unread = self._files()
            version = [(file, file_version(file)) for file in files], unread
            if self._opened is None or self._opened.version != version:
                # The old connection closes by itself, once the queries that are using it have ended.
                self._opened = self._open(files, unread, version)
            return self._opened.version

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if self._opened is None:
            self.version()
        opened = self._opened
        assert opened is not None
        with closing(opened.connection.cursor()) as cursor:
            yield cursor

    def notices(self) -> Mapping[str, Notices]:
        return self._opened.notices if self._opened else {}

    def close(self) -> None:
        if self._opened:
            self._opened.connection.close()
        if self._spill:
            self._spill.cleanup()
        self._opened = self._spill = None

    def _files(self) -> tuple[list[Path], list[Path]]:
        """Those to read, and those in a folder that hold data in another format."""
        files: list[Path] = []
        unread: list[Path] = []
        for path in self._paths:
            if not path.exists():
                raise bad_data(path, "it is no longer there", "Put it back, or name another file.")
            for file in _data_files(path) if path.is_dir() else [path]:
                if file.suffix.lower() in _UNREAD:
                    unread.append(file)
                    continue
                if len(files) == MAX_FILES:
                    raise bad_data(path, f"it holds more than {MAX_FILES:,} data files", "Name a smaller folder.")
                files.append(file)
        if not files:
            raise bad_data(self._paths[0], "it holds no data files", f"Recall reads {', '.join(SUFFIXES)}.")
        return list(dict.fromkeys(files)), unread

    def _open(self, files: Sequence[Path], unread: Sequence[Path], version: object) -> _Opened:
        self._spill = self._spill or tempfile.TemporaryDirectory(prefix="recall-")
        connection = connect(Path(self._spill.name))
        tables: list[tuple[Path, Converted]] = []
        failures: list[RecallError] = []
        parts: dict[Path, list[Path]] = defaultdict(list)
        for file in files:
            parts[file.parent if file.name in _TABLE_LOGS else data_set_of(file, self._paths)].append(file)
        options = replace(self._options, is_one_of_many=len(parts) > 1 and self._options.header_row > 0)
        for number, file in enumerate(parts):
            try:
                attached = self._attach(connection, file, parts[file], f"file{number}", options)
                tables += [(file, table) for table in attached]
            except RecallError as error:
                # One stray file must not shut a whole folder, but one that was named must.
                if file in self._paths:
                    raise
                failures.append(error)
        if not tables:
            raise failures[0] if failures else bad_data(files[0], "it is empty", "Give a file with a header and rows.")
        left_out = [f"A file was left out. {error}" for error in failures[:5]]
        left_out += [f"{len(failures) - 5:,} more files were left out."] * (len(failures) > 5)
        if unread:
            examples = ", ".join(file.name for file in unread[:5])
            left_out.append(f"Databases, archives and other formats are not read from a folder: {examples}.")
        notices = {}
        names = table_names([(file, table.sheet) for file, table in tables])
        for name, (file, table) in zip(names, tables, strict=True):
            connection.execute(f"CREATE VIEW {quote_name(name)} AS {table.stored_as}")
            for column, comment in table.comments.items():
                connection.execute(f"COMMENT ON COLUMN {quote_name(name)}.{quote_name(column)} IS {quoted(comment)}")
            place = f"{file.name}, {table.sheet}" if table.sheet else file.name
            texts = (*left_out, *(f"{place}: {notice}" for notice in table.notices))
            notices[name] = Notices(texts, tuple((column, value) for column, value in table.examples))
        shut_off(connection, [Path(file) for _, table in tables for file in table.reads])
        return _Opened(version, connection, notices)

    def _attach(
        self, connection: Connection, file: Path, parts: Sequence[Path], alias: str, options: FileOptions
    ) -> list[Converted]:
        """Its tables, each stored as a query."""
        try:
            if parts[0].name == DELTA_LOG:
                query, reads = delta_query(connection, file)
                return [Converted(query, "", [], reads=reads)]
            if kind := _TABLE_LOGS.get(parts[0].name):
                raise bad_data(
                    file, f"it is {kind} table, which Recall does not read", "Write it out as plain Parquet."
                )
            if is_parquet(file):
                query = parquet_query(connection, parts, is_data_set=parts != [file])
                return [Converted(query, "", [], reads=list(map(str, parts)))]
            connection.execute(f"ATTACH {quoted(str(self._converted(file, options)))} AS {alias} (READ_ONLY)")
            (contents,) = connection.execute(f"FROM {alias}.contents").fetchall()[0]
        except duckdb.Error as error:
            raise bad_data(file, first_line(error).partition(": ")[2], "Check that the file is whole.") from error
        except OSError as error:
            hint = f"Check that it can be read, and that {self._cache} can be written."
            raise bad_data(file, error.strerror or str(error), hint) from error
        return [Converted(**each | {"stored_as": f"FROM {alias}.{each['stored_as']}"}) for each in json.loads(contents)]

    def _converted(self, file: Path, options: FileOptions) -> Path:
        own = f"{_digest(file, options)}-"
        target = self._cache / f"{own}{_digest(file_version(file), _FORMAT, duckdb.__version__)}.duckdb"
        if target.exists():
            target.touch()
            return target
        check_size(file)
        self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._cache) as folder:
            draft = Path(folder, "draft.duckdb")
            with closing(connect(Path(folder, "spill"), str(draft))) as connection:
                # Compressing text takes a third of the time, for a copy that can always be made again.
                connection.execute("SET disabled_compression_methods = 'fsst,dict_fsst,zstd'")
                tables = convert(connection, file, options, Path(folder, "scratch"))
                connection.execute(f"CREATE TABLE contents AS SELECT {quoted(json.dumps([asdict(t) for t in tables]))}")
            draft.replace(target)
        for other in self._cache.glob("*.duckdb"):
            with suppress(OSError):
                is_outdated = other.name.startswith(own) or time.time() - other.stat().st_mtime > _KEPT_SECONDS
                if is_outdated and other != target:
                    other.unlink()
        return target


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


def _data_files(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        if log := _table_log(Path(folder), folders):
            folders.clear()
            yield log
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")) and name != "node_modules")
        # ~$ marks Excel's lock file.
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from (path for path in paths if _holds_data(path.name) and path.is_file())


def _table_log(folder: Path, inside: Sequence[str]) -> Path | None:
    """Such a table's folder also holds files that are no longer part of it, so its log stands for them all."""
    logs = (folder / name for name in _TABLE_LOGS if name in inside)
    return next((log for log in logs if log.name != "metadata" or any(log.glob("*.metadata.json"))), None)


def _holds_data(name: str) -> bool:
    """A .txt is as often a note as a table, so it is read only when it is named."""
    suffix = Path(name.lower().removesuffix(COMPRESSED)).suffix
    return suffix in (*SUFFIXES, *_UNREAD) and suffix != ".txt"
